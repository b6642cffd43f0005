import com.sun.jdi.*;
import com.sun.source.tree.Tree.Kind;

/** Java's operators on primitives, with its rules of promotion. */
final class Operators {
  private Operators() {}

  static Value apply(Kind kind, PrimitiveValue left, PrimitiveValue right) {
    VirtualMachine vm = left.virtualMachine();
    if (left instanceof BooleanValue != right instanceof BooleanValue) throw unsupported(kind);
    if (floating(left) || floating(right)) {
      double a = left.doubleValue(), b = right.doubleValue();
      Boolean compared = compare(kind, a < b, a == b, a > b);
      if (compared != null) return vm.mirrorOf(compared);
      double result = real(kind, a, b);
      if (left instanceof DoubleValue || right instanceof DoubleValue) return vm.mirrorOf(result);
      return vm.mirrorOf((float) result);
    }
    long a = left.longValue(), b = right.longValue();
    Boolean compared = compare(kind, a < b, a == b, a > b);
    if (compared != null) return vm.mirrorOf(compared);
    boolean wide = left instanceof LongValue || (right instanceof LongValue && !kind.name().endsWith("SHIFT"));
    long result = whole(kind, a, b, wide);
    if (left instanceof BooleanValue) return vm.mirrorOf(result != 0);
    if (wide) return vm.mirrorOf(result);
    return vm.mirrorOf((int) result);
  }

  private static boolean floating(Value value) {
    return value instanceof DoubleValue || value instanceof FloatValue;
  }

  private static Boolean compare(Kind kind, boolean less, boolean equal, boolean greater) {
    switch (kind) {
      case EQUAL_TO: return equal;
      case NOT_EQUAL_TO: return !equal;
      case LESS_THAN: return less;
      case LESS_THAN_EQUAL: return less || equal;
      case GREATER_THAN: return greater;
      case GREATER_THAN_EQUAL: return greater || equal;
      default: return null;
    }
  }

  private static double real(Kind kind, double a, double b) {
    switch (kind) {
      case PLUS: return a + b;
      case MINUS: return a - b;
      case MULTIPLY: return a * b;
      case DIVIDE: return a / b;
      case REMAINDER: return a % b;
      default: throw unsupported(kind);
    }
  }

  private static long whole(Kind kind, long a, long b, boolean wide) {
    switch (kind) {
      case PLUS: return a + b;
      case MINUS: return a - b;
      case MULTIPLY: return a * b;
      case DIVIDE: return a / b;
      case REMAINDER: return a % b;
      case AND: return a & b;
      case OR: return a | b;
      case XOR: return a ^ b;
      case LEFT_SHIFT: return wide ? a << b : (int) a << b;
      case RIGHT_SHIFT: return wide ? a >> b : (int) a >> b;
      case UNSIGNED_RIGHT_SHIFT: return wide ? a >>> b : (int) a >>> b;
      default: throw unsupported(kind);
    }
  }

  static IllegalArgumentException unsupported(Kind kind) {
    return new IllegalArgumentException("cannot evaluate " + kind.name().toLowerCase().replace('_', ' ') + " here");
  }
}
