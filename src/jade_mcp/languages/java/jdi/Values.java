import com.sun.jdi.*;
import java.util.*;

/** Values of the debugged JVM: calling their methods, and showing them. */
final class Values {
  private static final int SHOWN_MEMBERS = 12;
  private static final int LISTED_MEMBERS = 1000;
  final ThreadReference thread;
  private final Set<ThreadReference> invoking;

  Values(ThreadReference thread, Set<ThreadReference> invoking) {
    this.thread = thread;
    this.invoking = invoking;
  }

  /** `receiver` is an object, or a class for a static method. */
  Value invoke(Object receiver, Method method, List<Value> arguments) throws Exception {
    int options = ObjectReference.INVOKE_SINGLE_THREADED;
    invoking.add(thread);
    try {
      if (receiver instanceof ClassType) return ((ClassType) receiver).invokeMethod(thread, method, arguments, options);
      if (receiver instanceof InterfaceType) {
        return ((InterfaceType) receiver).invokeMethod(thread, method, arguments, options);
      }
      return ((ObjectReference) receiver).invokeMethod(thread, method, arguments, options);
    } catch (InvocationException thrown) {
      throw new IllegalArgumentException(method.name() + " threw " + thrown(thrown.exception()));
    } finally {
      invoking.remove(thread);
    }
  }

  static String thrown(ObjectReference error) {
    Value message = error.getValue(error.referenceType().fieldByName("detailMessage"));
    return error.referenceType().name() + (message == null ? "" : ": " + ((StringReference) message).value());
  }

  String text(Value value) throws Exception {
    if (value instanceof StringReference) return ((StringReference) value).value();
    if (!(value instanceof ObjectReference) || value instanceof ArrayReference) return String.valueOf(value);
    ClassType type = (ClassType) value.type();
    return text(invoke(value, type.concreteMethodByName("toString", "()Ljava/lang/String;"), List.of()));
  }

  String shown(Value value, int depth) {
    if (value instanceof StringReference) return Json.write(((StringReference) value).value());
    if (value instanceof CharValue) return "'" + value + "'";
    if (!(value instanceof ObjectReference)) return String.valueOf(value);
    String name = value.type().name().replaceAll(".*[.$](?=\\D)", "");
    boolean array = value instanceof ArrayReference;
    if (!array && describesItself((ClassType) value.type())) {
      try {
        return text(value);
      } catch (Exception notNow) {
        // A thread that was paused rather than stopped by an event cannot run code; its fields still show.
      }
    }
    if (depth == 0) return name + (array ? "" : "{…}");
    Map<String, Value> members = members((ObjectReference) value, SHOWN_MEMBERS + 1);
    StringJoiner out = array ? new StringJoiner(", ", "[", "]") : new StringJoiner(", ", name + "{", "}");
    members.entrySet().stream()
        .limit(SHOWN_MEMBERS)
        .forEach(each -> out.add((array ? "" : each.getKey() + "=") + shown(each.getValue(), depth - 1)));
    if (members.size() > SHOWN_MEMBERS) out.add(array ? "… " + ((ArrayReference) value).length() + " in all" : "…");
    return out.toString();
  }

  /** Only the JDK's own `toString` is called: a project's may have effects, which looking must not. */
  private static boolean describesItself(ClassType type) {
    String owner = type.concreteMethodByName("toString", "()Ljava/lang/String;").declaringType().name();
    return owner.startsWith("java.") && !owner.equals("java.lang.Object");
  }

  static Map<String, Value> members(ObjectReference object) {
    return members(object, LISTED_MEMBERS);
  }

  private static Map<String, Value> members(ObjectReference object, int most) {
    Map<String, Value> members = new LinkedHashMap<>();
    if (object instanceof ArrayReference) {
      ArrayReference array = (ArrayReference) object;
      int count = Math.min(most, array.length());
      for (Value each : count == 0 ? List.<Value>of() : array.getValues(0, count)) members.put("" + members.size(), each);
      return members;
    }
    for (Field field : object.referenceType().allFields()) {
      if (!field.isStatic() && members.size() < most) members.putIfAbsent(field.name(), object.getValue(field));
    }
    return members;
  }
}
