import java.util.*;
import org.testng.*;

/** Runs TestNG tests. */
public final class RunTestNG extends TestListenerAdapter implements IMethodInterceptor {
  private final TestRun run;

  private RunTestNG(TestRun run) {
    this.run = run;
  }

  public static void main(String[] arguments) throws Exception {
    TestRun run = new TestRun(arguments);
    // The default listeners would write reports into the working directory.
    TestNG testng = new TestNG(false);
    testng.setVerbose(0);
    testng.setTestClasses(run.classes().toArray(new Class<?>[0]));
    testng.addListener((ITestNGListener) new RunTestNG(run));
    testng.run();
    run.finish();
  }

  @Override
  public List<IMethodInstance> intercept(List<IMethodInstance> methods, ITestContext context) {
    List<IMethodInstance> chosen = new ArrayList<>(methods);
    chosen.removeIf(each -> !run.wants(each.getMethod().getTestClass().getName(), each.getMethod().getMethodName()));
    return chosen;
  }

  @Override
  public void onTestSuccess(ITestResult result) {
    record(result, null, false);
  }

  @Override
  public void onTestFailure(ITestResult result) {
    record(result, result.getThrowable() == null ? new AssertionError("failed") : result.getThrowable(), false);
  }

  @Override
  public void onConfigurationFailure(ITestResult result) {
    onTestFailure(result);
  }

  @Override
  public void onTestSkipped(ITestResult result) {
    record(result, null, true);
  }

  private void record(ITestResult result, Throwable failure, boolean skipped) {
    run.record(result.getTestClass().getName(), result.getMethod().getMethodName(), failure, skipped);
  }
}
