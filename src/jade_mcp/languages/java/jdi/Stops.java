import com.sun.jdi.*;
import com.sun.jdi.request.*;
import java.util.*;

/** The breakpoints that are wanted, placed in each class as it loads or is redefined. */
final class Stops {
  static final class Point {
    int id, line, lastLine, placedAt;
    String condition, message = "";
    final List<BreakpointRequest> requests = new ArrayList<>();

    Map<String, Object> json() {
      return Json.object("id", id, "verified", placedAt > 0, "line", placedAt, "message", placedAt > 0 ? "" : message);
    }
  }

  private final VirtualMachine vm;
  private final EventRequestManager manager;
  private final Sources sources;
  private final Map<String, List<Point>> points = new HashMap<>();
  private final Set<String> watched = new HashSet<>();
  private int lastId;

  Stops(VirtualMachine vm, Sources sources) {
    this.vm = vm;
    this.manager = vm.eventRequestManager();
    this.sources = sources;
  }

  synchronized void set(String path, List<Point> wanted) {
    sources.add(path);
    points.getOrDefault(path, List.of()).forEach(this::clear);
    wanted.forEach(point -> point.id = ++lastId);
    points.put(path, wanted);
    String name = Sources.nameOf(path);
    if (watched.add(name)) {
      ClassPrepareRequest request = manager.createClassPrepareRequest();
      request.addSourceNameFilter(name);
      request.setSuspendPolicy(EventRequest.SUSPEND_EVENT_THREAD);
      request.enable();
    }
    placeInLoadedClasses();
  }

  /** Redefining a class drops its breakpoints. */
  synchronized void placeInLoadedClasses() {
    points.values().forEach(each -> each.forEach(this::clear));
    if (points.values().stream().allMatch(List::isEmpty)) return;
    for (ReferenceType type : vm.allClasses()) if (!(type instanceof ArrayType) && type.isPrepared()) place(type);
  }

  synchronized List<Point> place(ReferenceType type) {
    List<Point> here = points.getOrDefault(sources.of(type), List.of());
    for (Point point : here) {
      point.message = "no code on this line";
      if (point.requests.stream().anyMatch(each -> each.location().declaringType().equals(type))) continue;
      int last = point.placedAt > 0 ? point.placedAt : Math.max(point.line, point.lastLine);
      for (int line = Math.max(point.line, point.placedAt); line <= last; line++) {
        if (placeAt(type, line, point)) break;
      }
    }
    return here;
  }

  private boolean placeAt(ReferenceType type, int line, Point point) {
    Set<Method> methods = new HashSet<>();
    try {
      for (Location location : type.locationsOfLine(line)) {
        // A line has several entries when an expression returns to it; only the first starts the statement.
        if (!methods.add(location.method())) continue;
        BreakpointRequest request = manager.createBreakpointRequest(location);
        request.putProperty(Point.class, point);
        request.setSuspendPolicy(EventRequest.SUSPEND_EVENT_THREAD);
        request.enable();
        point.requests.add(request);
        point.placedAt = line;
      }
    } catch (AbsentInformationException stripped) {
      point.message = "the class was compiled without line numbers";
    }
    return !methods.isEmpty();
  }

  private void clear(Point point) {
    manager.deleteEventRequests(point.requests);
    point.requests.clear();
  }

  void onExceptions(boolean wanted) {
    manager.deleteEventRequests(new ArrayList<>(manager.exceptionRequests()));
    if (!wanted) return;
    // Caught ones too: test runners and web servers catch everything.
    ExceptionRequest request = manager.createExceptionRequest(null, true, true);
    request.addClassExclusionFilter("jdk.internal.loader.*");
    request.setSuspendPolicy(EventRequest.SUSPEND_EVENT_THREAD);
    request.enable();
  }

  /** Whether an exception will unwind some of the project's code, and none of that code catches it. */
  boolean escapesProject(ThreadReference thread, Location catcher) throws IncompatibleThreadStateException {
    if (catcher != null && sources.of(catcher.declaringType()) != null) return false;
    for (StackFrame frame : thread.frames()) {
      Method method = frame.location().method();
      if (method.isNative() || (catcher != null && method.equals(catcher.method()))) return false;
      if (sources.of(method.declaringType()) != null) return true;
    }
    return false;
  }
}
