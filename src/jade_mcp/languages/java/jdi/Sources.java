import com.sun.jdi.AbsentInformationException;
import com.sun.jdi.ReferenceType;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Which of the project's files a class came from. */
final class Sources {
  private static final Pattern PLATFORM = Pattern.compile("(java|jdk|sun|com\\.sun)\\..*");
  private final Map<String, List<String>> byName = new HashMap<>();

  synchronized void add(String path) {
    List<String> paths = byName.computeIfAbsent(nameOf(path), name -> new ArrayList<>());
    if (!paths.contains(path)) paths.add(path);
  }

  static String nameOf(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  /** Null for a library's class. */
  synchronized String of(ReferenceType type) {
    if (PLATFORM.matcher(type.name()).matches()) return null;
    try {
      String relative = type.sourcePaths(null).get(0);
      List<String> paths = byName.getOrDefault(nameOf(relative), List.of());
      return paths.stream()
          .filter(path -> path.endsWith("/" + relative))
          .min((a, b) -> a.length() - b.length())
          .orElseGet(() -> paths.stream().filter(path -> declares(path, type)).findFirst().orElse(null));
    } catch (AbsentInformationException generated) {
      return null;
    }
  }

  /** A file need not lie in the folder that its package names. */
  private static boolean declares(String path, ReferenceType type) {
    String name = type.name().substring(0, Math.max(0, type.name().lastIndexOf('.')));
    try {
      byte[] text = Files.readAllBytes(Paths.get(path));
      return new String(text, StandardCharsets.UTF_8).contains("package " + name + ";");
    } catch (IOException gone) {
      return false;
    }
  }
}
