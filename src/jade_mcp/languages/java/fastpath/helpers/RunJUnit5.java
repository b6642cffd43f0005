import org.junit.platform.engine.*;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.*;
import org.junit.platform.launcher.*;
import org.junit.platform.launcher.core.*;

/** Runs tests on the JUnit Platform. */
public final class RunJUnit5 implements TestExecutionListener {
  private final TestRun run;
  private TestPlan plan;

  private RunJUnit5(TestRun run) {
    this.run = run;
  }

  public static void main(String[] arguments) throws Exception {
    TestRun run = new TestRun(arguments);
    LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request();
    for (Class<?> type : run.classes()) request.selectors(DiscoverySelectors.selectClass(type));
    request.filters((PostDiscoveryFilter) test -> {
      Object source = test.getSource().orElse(null);
      if (!(source instanceof MethodSource)) return FilterResult.includedIf(true);
      return FilterResult.includedIf(run.wants(((MethodSource) source).getClassName(), ((MethodSource) source).getMethodName()));
    });
    LauncherFactory.create().execute(request.build(), new RunJUnit5(run));
    run.finish();
  }

  @Override
  public void testPlanExecutionStarted(TestPlan started) {
    plan = started;
  }

  @Override
  public void executionSkipped(TestIdentifier test, String reason) {
    if (plan.getChildren(test).isEmpty()) record(test, null, true);
    else plan.getChildren(test).forEach(child -> executionSkipped(child, reason));
  }

  @Override
  public void executionFinished(TestIdentifier test, TestExecutionResult result) {
    if (result.getStatus() == TestExecutionResult.Status.FAILED) {
      record(test, result.getThrowable().orElse(new AssertionError("failed")), false);
    } else if (test.isTest()) {
      record(test, null, result.getStatus() == TestExecutionResult.Status.ABORTED);
    }
  }

  private void record(TestIdentifier test, Throwable failure, boolean skipped) {
    Object source = test.getSource().orElse(null);
    if (source instanceof ClassSource && !test.isTest()) {
      run.record(((ClassSource) source).getClassName(), "", failure, skipped);
    } else {
      run.record(owner(test), test.getLegacyReportingName(), failure, skipped);
    }
  }

  private String owner(TestIdentifier test) {
    Object source = test.getSource().orElse(null);
    if (source instanceof MethodSource) return ((MethodSource) source).getClassName();
    if (source instanceof ClassSource) return ((ClassSource) source).getClassName();
    return plan.getParent(test).map(this::owner).orElse("");
  }
}
