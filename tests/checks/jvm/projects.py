"""A two-module Java build, in each build tool and test framework. `till` uses `prices`."""

FRAMEWORKS = {
    "JUnit5": ("org.junit.jupiter:junit-jupiter:5.10.2", "org.junit.jupiter.api.Test", "useJUnitPlatform()"),
    "JUnit4": ("junit:junit:4.13.2", "org.junit.Test", "useJUnit()"),
    "TestNG": ("org.testng:testng:7.9.0", "org.testng.annotations.Test", "useTestNG()"),
}
RATES = "prices/src/main/java/shop/Rates.java"
TILL = "till/src/main/java/shop/Till.java"
TILL_TEST = "till/src/test/java/shop/TillTest.java"


def sources(framework):
    return {
        ".gitignore": "target\nbuild\n.gradle\n",
        RATES: "package shop;\n\npublic class Rates {\n  public static final int TAX = 2;\n}\n",
        TILL: """\
package shop;

public class Till {
  public static int due(int net) {
    return net + Rates.TAX;
  }

  public static void main(String[] args) {
    System.out.println(due(40));
  }
}
""",
        "till/src/test/resources/expected.txt": "12",
        TILL_TEST: f"""\
package shop;

import {FRAMEWORKS[framework][1]};

public class TillTest {{
  @Test
  public void addsTax() throws Exception {{
    String expected = new String(getClass().getResourceAsStream("/expected.txt").readAllBytes());
    assert expected.equals("" + Till.due(10)) : "due is " + Till.due(10);
  }}

  @Test
  public void runsInItsModule() {{
    assert new java.io.File("src/test/resources/expected.txt").exists();
  }}
}}
""",
    }


def maven(framework):
    def dependency(coordinates, scope):
        group, name, version = coordinates.split(":")
        fields = f"<groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>"
        return f"<dependencies><dependency>{fields}<scope>{scope}</scope></dependency></dependencies>"

    def plugin(name, version):
        return f"<plugin><artifactId>maven-{name}-plugin</artifactId><version>{version}</version></plugin>"

    def pom(*parts):
        return "\n".join(["<project><modelVersion>4.0.0</modelVersion>", *parts, "</project>\n"])

    top = "<groupId>shop</groupId><artifactId>all</artifactId><version>1</version>"
    plugins = plugin("compiler", "3.13.0") + plugin("surefire", "3.2.5") + plugin("resources", "3.3.1")
    return sources(framework) | {
        "pom.xml": pom(
            f"{top}<packaging>pom</packaging>",
            "<modules><module>prices</module><module>till</module></modules>",
            "<properties><maven.compiler.release>11</maven.compiler.release></properties>",
            dependency(FRAMEWORKS[framework][0], "test"),
            f"<build><plugins>{plugins}</plugins></build>",
        ),
        "prices/pom.xml": pom(f"<parent>{top}</parent><artifactId>prices</artifactId>"),
        "till/pom.xml": pom(
            f"<parent>{top}</parent><artifactId>till</artifactId>", dependency("shop:prices:1", "compile")
        ),
    }


def gradle(framework):
    library, _, use = FRAMEWORKS[framework]
    launcher = "testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.10.2'" if framework == "JUnit5" else ""
    return sources(framework) | {
        "gradle.properties": "org.gradle.jvmargs=-XX:TieredStopAtLevel=1\n",
        "settings.gradle": "include 'prices', 'till'\n",
        "prices/build.gradle": "plugins { id 'java-library' }\n",
        "till/build.gradle": f"""\
plugins {{ id 'java' }}
repositories {{ mavenCentral() }}
dependencies {{
  implementation project(':prices')
  testImplementation '{library}'
  {launcher}
}}
test {{ {use} }}
""",
    }
