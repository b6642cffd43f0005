import json
import shutil

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("mvn"), reason="needs Maven")

POM = """<project><profiles><profile><id>offline</id>{}<build><plugins><plugin>
<artifactId>maven-surefire-plugin</artifactId>
<configuration><excludes><exclude>**/Live*.java</exclude></excludes></configuration>
</plugin></plugins></build></profile></profiles></project>"""


@pytest.mark.parametrize(
    ("command", "activation", "cause"),
    [
        ("mvn test -Dtest=UnitTest", "", "already given `-Dtest=UnitTest`"),
        ("mvn test -P ci,offline", "", "profile offline excludes"),
        ("mvn test", "<activation><activeByDefault>true</activeByDefault></activation>", "profile offline excludes"),
    ],
)
def test_impact_does_not_override_what_keeps_a_test_out(jade, command, activation, cause):
    j = jade(
        {
            "pom.xml": POM.format(activation),
            ".jade/project.json": json.dumps({"areas": [{"path": ".", "test": command}]}),
            "src/main/java/Cart.java": "class Cart {}\n",
            "src/test/java/LiveTest.java": "class LiveTest { @Test void pays() { new Cart(); } }\n",
        }
    )
    (j.root / "src/main/java/Cart.java").write_text("class Cart { int size; }\n")

    reply = j.call("run_tests", scope="impact")

    assert reply.startswith("unavailable") and cause in reply, reply
