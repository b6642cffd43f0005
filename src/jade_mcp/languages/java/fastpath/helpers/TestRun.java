import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.*;

/** Which tests were asked for, as `Class` or `Class#method`, and their outcomes as JUnit XML. Runs on Java 8. */
final class TestRun {
  private final String report;
  private final Map<String, List<String>> wanted = new LinkedHashMap<>();
  private final StringBuilder cases = new StringBuilder();
  private boolean failed;

  TestRun(String[] arguments) {
    report = arguments[0];
    for (String each : Arrays.asList(arguments).subList(1, arguments.length)) {
      String[] parts = (each + "#*").split("#");
      wanted.computeIfAbsent(parts[0], name -> new ArrayList<>()).add(parts[1].replace("$", "\\$").replace("*", ".*"));
    }
  }

  List<Class<?>> classes() throws ClassNotFoundException {
    List<Class<?>> classes = new ArrayList<>();
    for (String name : wanted.keySet()) {
      Class<?> type = Class.forName(name, false, TestRun.class.getClassLoader());
      if (!java.lang.reflect.Modifier.isAbstract(type.getModifiers())) classes.add(type);
    }
    return classes;
  }

  /** A class that was not named is here because a chosen suite brought it in. */
  boolean wants(String owner, String method) {
    List<String> patterns = wanted.get(owner);
    return patterns == null || patterns.stream().anyMatch(method.replaceAll("[(\\[].*", "")::matches);
  }

  synchronized void record(String owner, String name, Throwable failure, boolean skipped) {
    cases.append("<testcase classname=\"" + escaped(owner) + "\" name=\"" + escaped(name) + "\">");
    if (skipped) {
      cases.append("<skipped/>");
    } else if (failure != null) {
      StringWriter trace = new StringWriter();
      failure.printStackTrace(new PrintWriter(trace));
      cases.append("<failure>" + escaped(trace.toString()) + "</failure>");
      System.out.println("FAILED " + owner + "." + name + "\n" + trace);
      failed = true;
    }
    cases.append("</testcase>\n");
  }

  void finish() throws IOException {
    Files.write(Paths.get(report), ("<testsuite>\n" + cases + "</testsuite>\n").getBytes(StandardCharsets.UTF_8));
    System.exit(failed ? 1 : 0);
  }

  private static String escaped(String text) {
    String legal = text.replaceAll("[\\x00-\\x08\\x0b\\x0c\\x0e-\\x1f\\ufffe\\uffff]", "?");
    return legal.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\"", "&quot;");
  }
}
