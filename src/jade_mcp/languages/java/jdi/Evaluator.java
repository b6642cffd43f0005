import com.sun.jdi.*;
import com.sun.source.tree.*;
import com.sun.source.util.JavacTask;
import java.net.URI;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import javax.tools.*;

/** Evaluates a Java expression in a stopped frame. The JDK's compiler parses it; JDI has no evaluator. */
final class Evaluator {
  private static final Map<String, ExpressionTree> PARSED = new ConcurrentHashMap<>();
  private static final Map<String, String> BOXES = Map.of(
      "int", "Integer", "long", "Long", "double", "Double", "float", "Float",
      "boolean", "Boolean", "char", "Character", "short", "Short", "byte", "Byte");
  private final Values values;
  private final VirtualMachine vm;
  private final Map<String, Value> locals;
  private final ReferenceType owner;

  Evaluator(Values values, int depth) throws Exception {
    StackFrame frame = values.thread.frame(depth);
    this.values = values;
    this.vm = frame.virtualMachine();
    this.locals = locals(frame);
    this.owner = frame.location().declaringType();
  }

  static Map<String, Value> locals(StackFrame frame) {
    Map<String, Value> locals = new LinkedHashMap<>();
    try {
      for (LocalVariable each : frame.visibleVariables()) locals.put(each.name(), frame.getValue(each));
    } catch (AbsentInformationException stripped) {
      if (!frame.location().method().isNative()) {
        for (Value each : frame.getArgumentValues()) locals.put("arg" + locals.size(), each);
      }
    }
    if (frame.thisObject() != null) locals.put("this", frame.thisObject());
    return locals;
  }

  Value evaluate(String expression) throws Exception {
    if (!PARSED.containsKey(expression)) PARSED.put(expression, parse(expression));
    return value(PARSED.get(expression));
  }

  boolean holds(String condition) throws Exception {
    return truth(evaluate(condition));
  }

  private static ExpressionTree parse(String expression) throws Exception {
    JavaFileObject file = new SimpleJavaFileObject(URI.create("string:///E.java"), JavaFileObject.Kind.SOURCE) {
      @Override
      public CharSequence getCharContent(boolean lenient) {
        return "class E { Object e = (" + expression + "\n); }";
      }
    };
    DiagnosticCollector<JavaFileObject> problems = new DiagnosticCollector<>();
    JavacTask task = (JavacTask) ToolProvider.getSystemJavaCompiler().getTask(null, null, problems, null, null, List.of(file));
    Tree type = task.parse().iterator().next().getTypeDecls().get(0);
    if (!problems.getDiagnostics().isEmpty()) {
      throw new IllegalArgumentException(problems.getDiagnostics().get(0).getMessage(Locale.ROOT));
    }
    return ((VariableTree) ((ClassTree) type).getMembers().get(0)).getInitializer();
  }

  private Value value(ExpressionTree tree) throws Exception {
    Object found = valueOrType(tree);
    if (found instanceof ReferenceType) throw new IllegalArgumentException(tree + " is a type, not a value");
    return (Value) found;
  }

  private Object valueOrType(ExpressionTree tree) throws Exception {
    if (tree instanceof LiteralTree) return literal(((LiteralTree) tree).getValue());
    if (tree instanceof ParenthesizedTree) return value(((ParenthesizedTree) tree).getExpression());
    if (tree instanceof IdentifierTree) return named(tree.toString());
    if (tree instanceof MemberSelectTree) return member((MemberSelectTree) tree);
    if (tree instanceof MethodInvocationTree) return call((MethodInvocationTree) tree);
    if (tree instanceof BinaryTree) return binary((BinaryTree) tree);
    if (tree instanceof UnaryTree) return unary((UnaryTree) tree);
    if (tree instanceof TypeCastTree) return cast((TypeCastTree) tree);
    if (tree instanceof ConditionalExpressionTree) {
      ConditionalExpressionTree choice = (ConditionalExpressionTree) tree;
      return value(truth(value(choice.getCondition())) ? choice.getTrueExpression() : choice.getFalseExpression());
    }
    if (tree instanceof ArrayAccessTree) {
      ArrayAccessTree access = (ArrayAccessTree) tree;
      Value array = value(access.getExpression());
      if (!(array instanceof ArrayReference)) throw new IllegalArgumentException(access.getExpression() + " is not an array");
      return ((ArrayReference) array).getValue(primitive(value(access.getIndex())).intValue());
    }
    throw Operators.unsupported(tree.getKind());
  }

  private Value literal(Object value) {
    if (value instanceof String) return vm.mirrorOf((String) value);
    if (value instanceof Integer) return vm.mirrorOf((int) value);
    if (value instanceof Long) return vm.mirrorOf((long) value);
    if (value instanceof Double) return vm.mirrorOf((double) value);
    if (value instanceof Float) return vm.mirrorOf((float) value);
    if (value instanceof Boolean) return vm.mirrorOf((boolean) value);
    if (value instanceof Character) return vm.mirrorOf((char) value);
    return null;
  }

  private Object named(String name) {
    if (locals.containsKey(name)) return locals.get(name);
    for (Object scope : scopes()) {
      for (String spelling : List.of(name, "val$" + name)) {
        Field field = typeOf(scope).fieldByName(spelling);
        if (field != null && (field.isStatic() || scope instanceof ObjectReference)) return read(scope, field);
      }
    }
    String here = owner.name();
    String outermost = here.replaceAll("\\$.*", "");
    String inPackage = here.substring(0, here.lastIndexOf('.') + 1);
    for (String prefix : List.of(here + "$", outermost + "$", inPackage, "java.lang.", "java.util.")) {
      for (ReferenceType type : vm.classesByName(prefix + name)) return type;
    }
    throw new IllegalArgumentException("no variable, field or loaded class is named " + name);
  }

  /** `this`, its enclosing instances, then the enclosing classes. */
  private List<Object> scopes() {
    List<Object> scopes = new ArrayList<>();
    for (ObjectReference each = (ObjectReference) locals.get("this"); each != null; ) {
      scopes.add(each);
      Field outer = each.referenceType().fields().stream().filter(f -> f.name().startsWith("this$")).findFirst().orElse(null);
      each = outer == null ? null : (ObjectReference) each.getValue(outer);
    }
    scopes.add(owner);
    for (String name = owner.name(); name.contains("$"); ) {
      name = name.substring(0, name.lastIndexOf('$'));
      scopes.addAll(vm.classesByName(name));
    }
    return scopes;
  }

  private Object member(MemberSelectTree tree) throws Exception {
    for (ReferenceType type : vm.classesByName(tree.toString())) return type;
    Object target = target(tree.getExpression());
    String name = tree.getIdentifier().toString();
    if (target instanceof ArrayReference && name.equals("length")) return vm.mirrorOf(((ArrayReference) target).length());
    Field field = typeOf(target).fieldByName(name);
    if (field != null) return read(target, field);
    for (ReferenceType type : vm.classesByName(typeOf(target).name() + "$" + name)) return type;
    throw new IllegalArgumentException(typeOf(target).name() + " has no field " + name);
  }

  private Object target(ExpressionTree tree) throws Exception {
    Object target = valueOrType(tree);
    if (target == null) throw new IllegalArgumentException(tree + " is null");
    if (target instanceof PrimitiveValue) throw new IllegalArgumentException(tree + " is a primitive");
    return target;
  }

  private static ReferenceType typeOf(Object target) {
    return target instanceof ReferenceType ? (ReferenceType) target : ((ObjectReference) target).referenceType();
  }

  private static Value read(Object target, Field field) {
    return target instanceof ReferenceType ? field.declaringType().getValue(field) : ((ObjectReference) target).getValue(field);
  }

  private Value call(MethodInvocationTree tree) throws Exception {
    ExpressionTree select = tree.getMethodSelect();
    boolean qualified = select instanceof MemberSelectTree;
    String name = qualified ? ((MemberSelectTree) select).getIdentifier().toString() : select.toString();
    List<Object> receivers = qualified ? List.of(target(((MemberSelectTree) select).getExpression())) : scopes();
    List<Value> arguments = new ArrayList<>();
    for (ExpressionTree each : tree.getArguments()) arguments.add(value(each));
    for (Object receiver : receivers) {
      Method best = typeOf(receiver).methodsByName(name).stream()
          .filter(method -> (method.isStatic() || receiver instanceof ObjectReference) && distance(method, arguments) >= 0)
          .min(Comparator.comparingInt(method -> distance(method, arguments)))
          .orElse(null);
      if (best == null) continue;
      for (int i = 0; i < arguments.size(); i++) arguments.set(i, passed(arguments.get(i), best.argumentTypeNames().get(i)));
      return values.invoke(best.isStatic() ? best.declaringType() : receiver, best, arguments);
    }
    throw new IllegalArgumentException("no method " + name + " takes these arguments");
  }

  /** How much conversion the arguments need, or -1 if they do not fit. */
  private static int distance(Method method, List<Value> arguments) {
    List<String> wanted = method.argumentTypeNames();
    if (wanted.size() != arguments.size()) return -1;
    int total = 0;
    for (int i = 0; i < wanted.size(); i++) {
      int each = distance(arguments.get(i), wanted.get(i));
      if (each < 0) return -1;
      total += each;
    }
    return total;
  }

  private static int distance(Value value, String wanted) {
    if (value == null) return BOXES.containsKey(wanted) ? -1 : 1;
    if (value.type().name().equals(wanted)) return 0;
    if (wanted.equals("java.lang.Object")) return 20;
    if (BOXES.containsKey(wanted)) {
      Value plain = unboxed(value);
      List<String> widening = List.of("byte", "short", "char", "int", "long", "float", "double");
      int from = widening.indexOf(plain.type().name()), to = widening.indexOf(wanted);
      if (!plain.type().name().equals(wanted) && (from < 0 || to < from || wanted.equals("char"))) return -1;
      return to - from + (plain == value ? 0 : 30);
    }
    if (value instanceof PrimitiveValue) return wanted.equals("java.lang." + BOXES.get(value.type().name())) ? 10 : -1;
    if (!(value.type() instanceof ClassType)) return -1;
    ClassType type = (ClassType) value.type();
    if (type.allInterfaces().stream().anyMatch(each -> each.name().equals(wanted))) return 5;
    for (; type != null; type = type.superclass()) if (type.name().equals(wanted)) return 2;
    return -1;
  }

  private Value passed(Value value, String wanted) throws Exception {
    if (BOXES.containsKey(wanted)) return unboxed(value);
    if (!(value instanceof PrimitiveValue)) return value;
    ClassType box = (ClassType) vm.classesByName("java.lang." + BOXES.get(value.type().name())).get(0);
    String signature = "(" + value.type().signature() + ")" + box.signature();
    return values.invoke(box, box.concreteMethodByName("valueOf", signature), List.of(value));
  }

  private Value binary(BinaryTree tree) throws Exception {
    Tree.Kind kind = tree.getKind();
    Value left = value(tree.getLeftOperand());
    if (kind == Tree.Kind.CONDITIONAL_AND) return vm.mirrorOf(truth(left) && truth(value(tree.getRightOperand())));
    if (kind == Tree.Kind.CONDITIONAL_OR) return vm.mirrorOf(truth(left) || truth(value(tree.getRightOperand())));
    Value right = value(tree.getRightOperand());
    boolean strings = left instanceof StringReference && right instanceof StringReference;
    if (kind == Tree.Kind.PLUS && (left instanceof StringReference || right instanceof StringReference)) {
      return vm.mirrorOf(values.text(left) + values.text(right));
    }
    boolean equality = kind == Tree.Kind.EQUAL_TO || kind == Tree.Kind.NOT_EQUAL_TO;
    if (equality && !(left instanceof PrimitiveValue) && !(right instanceof PrimitiveValue)) {
      // A literal made here is never the program's interned one, so identity would always be false.
      boolean literal = tree.getLeftOperand() instanceof LiteralTree || tree.getRightOperand() instanceof LiteralTree;
      boolean same = strings && literal ? values.text(left).equals(values.text(right)) : Objects.equals(left, right);
      return vm.mirrorOf(same == (kind == Tree.Kind.EQUAL_TO));
    }
    return Operators.apply(kind, primitive(left), primitive(right));
  }

  private Value unary(UnaryTree tree) throws Exception {
    Value operand = value(tree.getExpression());
    switch (tree.getKind()) {
      case LOGICAL_COMPLEMENT: return vm.mirrorOf(!truth(operand));
      case UNARY_MINUS: return Operators.apply(Tree.Kind.MULTIPLY, primitive(operand), vm.mirrorOf(-1));
      case BITWISE_COMPLEMENT: return Operators.apply(Tree.Kind.XOR, primitive(operand), vm.mirrorOf(-1));
      default: throw Operators.unsupported(tree.getKind());
    }
  }

  private Value cast(TypeCastTree tree) throws Exception {
    Value value = value(tree.getExpression());
    switch (tree.getType().toString()) {
      case "byte": return vm.mirrorOf(primitive(value).byteValue());
      case "short": return vm.mirrorOf(primitive(value).shortValue());
      case "char": return vm.mirrorOf(primitive(value).charValue());
      case "int": return vm.mirrorOf(primitive(value).intValue());
      case "long": return vm.mirrorOf(primitive(value).longValue());
      case "float": return vm.mirrorOf(primitive(value).floatValue());
      case "double": return vm.mirrorOf(primitive(value).doubleValue());
      default: return value;
    }
  }

  private static Value unboxed(Value value) {
    if (!(value instanceof ObjectReference)) return value;
    ReferenceType type = ((ObjectReference) value).referenceType();
    boolean box = type.name().startsWith("java.lang.") && BOXES.containsValue(type.name().substring(10));
    return box ? ((ObjectReference) value).getValue(type.fieldByName("value")) : value;
  }

  private static PrimitiveValue primitive(Value value) {
    if (unboxed(value) instanceof PrimitiveValue) return (PrimitiveValue) unboxed(value);
    throw new IllegalArgumentException((value == null ? "null" : value.type().name()) + " is not a number or a boolean");
  }

  private static boolean truth(Value value) {
    if (unboxed(value) instanceof BooleanValue) return primitive(value).booleanValue();
    throw new IllegalArgumentException((value == null ? "null" : value.type().name()) + " is not a boolean");
  }
}
