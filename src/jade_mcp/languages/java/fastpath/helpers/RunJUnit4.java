import java.lang.reflect.Method;
import java.util.*;
import org.junit.runner.*;
import org.junit.runner.manipulation.*;
import org.junit.runner.notification.*;

/** Runs JUnit 4 and JUnit 3 tests. */
public final class RunJUnit4 extends RunListener {
  private final TestRun run;
  private final Set<Description> recorded = Collections.synchronizedSet(new HashSet<>());

  private RunJUnit4(TestRun run) {
    this.run = run;
  }

  public static void main(String[] arguments) throws Exception {
    TestRun run = new TestRun(arguments);
    JUnitCore core = new JUnitCore();
    core.addListener(new RunJUnit4(run));
    Filter chosen = new Filter() {
      @Override
      public boolean shouldRun(Description test) {
        String method = test.getMethodName();
        if (method != null) return method.equals("initializationError") || run.wants(test.getClassName(), method);
        return test.getChildren().isEmpty() || test.getChildren().stream().anyMatch(this::shouldRun);
      }

      @Override
      public String describe() {
        return "the chosen tests";
      }
    };
    List<Class<?>> started = new ArrayList<>();
    for (Class<?> type : run.classes()) {
      // An enclosing class with a runner of its own has run its nested ones.
      boolean enclosed = started.contains(type.getEnclosingClass()) && runsNested(type.getEnclosingClass());
      if (!holdsTests(type) || enclosed) continue;
      started.add(type);
      Runner runner = Request.aClass(type).getRunner();
      try {
        chosen.apply(runner);
        core.run(runner);
      } catch (NoTestsRemainException none) {
        // The method is in another of the classes.
      }
    }
    run.finish();
  }

  private static boolean runsNested(Class<?> type) {
    RunWith with = type.getAnnotation(RunWith.class);
    return with != null && with.value().getSimpleName().equals("Enclosed");
  }

  private static boolean holdsTests(Class<?> type) {
    if (type.isAnnotationPresent(RunWith.class) || junit.framework.Test.class.isAssignableFrom(type)) return true;
    for (Class<?> each = type; each != null; each = each.getSuperclass()) {
      for (Method method : each.getDeclaredMethods()) {
        if (method.isAnnotationPresent(org.junit.Test.class) || method.getName().equals("suite")) return true;
      }
    }
    return false;
  }

  @Override
  public void testStarted(Description test) {
    recorded.remove(test);
  }

  @Override
  public void testFailure(Failure failure) {
    record(failure.getDescription(), failure.getException(), false);
  }

  @Override
  public void testAssumptionFailure(Failure failure) {
    record(failure.getDescription(), null, true);
  }

  @Override
  public void testIgnored(Description test) {
    record(test, null, true);
  }

  @Override
  public void testFinished(Description test) {
    record(test, null, false);
  }

  private void record(Description test, Throwable failure, boolean skipped) {
    if (recorded.add(test) || failure != null) {
      run.record(test.getClassName(), Objects.toString(test.getMethodName(), ""), failure, skipped);
    }
  }
}
