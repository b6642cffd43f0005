import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** The JSON that Jade and the adapter exchange. The JDK has no parser, and the helper may depend on nothing. */
final class Json {
  private final String text;
  private int at;

  private Json(String text) {
    this.text = text;
  }

  static Object parse(String text) {
    return new Json(text).value();
  }

  static Map<String, Object> object(Object... pairs) {
    Map<String, Object> map = new LinkedHashMap<>();
    for (int i = 0; i < pairs.length; i += 2) map.put((String) pairs[i], pairs[i + 1]);
    return map;
  }

  static String write(Object value) {
    if (value instanceof Map) {
      StringJoiner out = new StringJoiner(",", "{", "}");
      ((Map<?, ?>) value).forEach((key, each) -> out.add(write(key) + ":" + write(each)));
      return out.toString();
    }
    if (value instanceof List) {
      StringJoiner out = new StringJoiner(",", "[", "]");
      for (Object each : (List<?>) value) out.add(write(each));
      return out.toString();
    }
    if (!(value instanceof String)) return String.valueOf(value);
    StringBuilder out = new StringBuilder("\"");
    for (char c : ((String) value).toCharArray()) {
      if (c == '"' || c == '\\') out.append('\\').append(c);
      else if (c == '\n') out.append("\\n");
      else if (c < ' ') out.append(String.format("\\u%04x", (int) c));
      else out.append(c);
    }
    return out.append('"').toString();
  }

  private Object value() {
    if (take('{')) {
      Map<String, Object> map = new LinkedHashMap<>();
      while (!take('}')) map.put((String) value(), value());
      return map;
    }
    if (take('[')) {
      List<Object> list = new ArrayList<>();
      while (!take(']')) list.add(value());
      return list;
    }
    if (take('"')) return string();
    int start = at;
    while (",]} ".indexOf(text.charAt(at)) < 0) at++;
    String word = text.substring(start, at);
    if (word.equals("null")) return null;
    if (word.equals("true") || word.equals("false")) return Boolean.valueOf(word);
    return Integer.valueOf(word);
  }

  private boolean take(char wanted) {
    while (" ,:".indexOf(text.charAt(at)) >= 0) at++;
    if (text.charAt(at) != wanted) return false;
    at++;
    return true;
  }

  private String string() {
    StringBuilder out = new StringBuilder();
    for (char c; (c = text.charAt(at++)) != '"'; out.append(c)) {
      if (c != '\\') continue;
      c = text.charAt(at++);
      if (c == 'u') c = (char) Integer.parseInt(text.substring(at, at += 4), 16);
      else if ("bfnrt".indexOf(c) >= 0) c = "\b\f\n\r\t".charAt("bfnrt".indexOf(c));
    }
    return out.toString();
  }
}
