import com.sun.source.util.*;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.Paths;
import java.security.MessageDigest;
import java.util.*;
import javax.tools.*;

/**
 * A javac that stays warm. A request is a line of options and a line of files, each split by NUL.
 * The answer is a line for each class written, each type's interface and each error, then "done".
 */
public final class Compiler {
  private static final PrintWriter OUT = new PrintWriter(new OutputStreamWriter(System.out, StandardCharsets.UTF_8));

  public static void main(String[] arguments) throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String options; (options = in.readLine()) != null; ) {
      List<String> files = Arrays.asList(in.readLine().split("\0"));
      boolean compiled = false;
      try {
        compiled = compile(Arrays.asList(options.split("\0")), files);
      } catch (RuntimeException crash) {
        say("crash", crash.toString());
      }
      say("done", String.valueOf(compiled));
      OUT.flush();
    }
  }

  private static boolean compile(List<String> options, List<String> paths) throws IOException {
    JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
    DiagnosticListener<JavaFileObject> listener = problem -> {
      if (problem.getKind() != Diagnostic.Kind.ERROR) return;
      if (problem.getSource() == null) say("crash", problem.getMessage(Locale.ROOT));
      else say("error", pathOf(problem.getSource()) + ":" + problem.getLineNumber() + ": error: " + problem.getMessage(Locale.ROOT));
    };
    try (StandardJavaFileManager disk = javac.getStandardFileManager(listener, Locale.ROOT, null)) {
      JavaFileManager recording = new ForwardingJavaFileManager<JavaFileManager>(disk) {
        @Override
        public JavaFileObject getJavaFileForOutput(Location where, String name, JavaFileObject.Kind kind, FileObject source)
            throws IOException {
          say("class", pathOf(source), name);
          return super.getJavaFileForOutput(where, name, kind, source);
        }
      };
      JavacTask task = (JavacTask) javac.getTask(new StringWriter(), recording, listener, options, null, disk.getJavaFileObjectsFromStrings(paths));
      task.addTaskListener(new TaskListener() {
        @Override
        public void started(TaskEvent event) {
          if (event.getKind() != TaskEvent.Kind.ANALYZE || event.getTypeElement() == null) return;
          // Signatures, constants and annotations: all that another file's compilation can depend on.
          StringWriter text = new StringWriter();
          task.getElements().printElements(text, event.getTypeElement());
          say("api", pathOf(event.getSourceFile()), digest(text.toString()));
        }

        @Override
        public void finished(TaskEvent event) {}
      });
      return task.call();
    }
  }

  private static String pathOf(FileObject file) {
    return Paths.get(file.toUri()).toString();
  }

  private static String digest(String text) {
    try {
      return Base64.getEncoder().encodeToString(MessageDigest.getInstance("SHA-256").digest(text.getBytes(StandardCharsets.UTF_8)));
    } catch (java.security.NoSuchAlgorithmException impossible) {
      throw new IllegalStateException(impossible);
    }
  }

  private static void say(String... fields) {
    OUT.print(String.join("\0", fields).replace('\n', '\u0001') + "\n");
  }
}
