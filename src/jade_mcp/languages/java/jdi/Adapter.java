import com.sun.jdi.*;
import com.sun.jdi.connect.AttachingConnector;
import com.sun.jdi.connect.Connector;
import com.sun.jdi.event.*;
import com.sun.jdi.request.*;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.*;
import java.util.concurrent.*;

/**
 * The part of the Debug Adapter Protocol that Jade uses, over JDI, plus `redefineClasses`.
 * Only the thread that stops is held. If this process dies, the JVM sees the connection close and resumes.
 */
public final class Adapter {
  private static final List<String> PLATFORM = List.of("java.*", "javax.*", "jdk.*", "sun.*", "com.sun.*");
  // Requests and stops take turns on one thread; the event thread stays free, as calling a method needs it.
  private final ExecutorService worker = Executors.newSingleThreadExecutor();
  private final Set<ThreadReference> invoking = ConcurrentHashMap.newKeySet();
  private final Sources sources = new Sources();
  private final List<ThreadReference> threads = new ArrayList<>();
  private final Set<ThreadReference> heldToInspect = new HashSet<>();
  private final Map<Integer, Object[]> handles = new HashMap<>();
  private int lastHandle;
  private ObjectReference lastThrown;
  private VirtualMachine vm;
  private Stops stops;

  public static void main(String[] arguments) throws IOException {
    Adapter adapter = new Adapter();
    // Jade sends ASCII, so characters are bytes.
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.US_ASCII));
    for (String header; (header = in.readLine()) != null; ) {
      char[] body = new char[Integer.parseInt(header.replaceAll("\\D", ""))];
      in.readLine();
      for (int read = 0, count; read < body.length; read += count) {
        if ((count = in.read(body, read, body.length - read)) < 0) System.exit(0);
      }
      Map<?, ?> request = (Map<?, ?>) Json.parse(new String(body));
      adapter.worker.execute(() -> adapter.reply(request));
    }
    System.exit(0);
  }

  private void reply(Map<?, ?> request) {
    Map<String, Object> reply = Json.object("type", "response", "request_seq", request.get("seq"));
    try {
      reply.put("body", answer((String) request.get("command"), (Map<?, ?>) request.get("arguments")));
      reply.put("success", true);
    } catch (VMDisconnectedException gone) {
      System.exit(0);
    } catch (Exception | LinkageError error) {
      reply.put("message", error.getMessage() == null ? error.toString() : error.getMessage());
    }
    send(reply);
  }

  private Object answer(String command, Map<?, ?> arguments) throws Exception {
    switch (command) {
      case "initialize": return Json.object("exceptionBreakpointFilters", List.of(Json.object("filter", "unhandled")));
      case "attach": attach(arguments); return null;
      case "setBreakpoints": return setBreakpoints(arguments);
      case "setExceptionBreakpoints": stops.onExceptions(!((List<?>) arguments.get("filters")).isEmpty()); return null;
      case "configurationDone": begin(); return null;
      case "threads": return threads();
      case "stackTrace": return stack(thread(arguments), (int) arguments.get("levels"));
      case "scopes": return Json.object("scopes", List.of(Json.object("name", "Locals", "variablesReference", arguments.get("frameId"))));
      case "variables": return variables(handles.get(arguments.get("variablesReference")));
      case "evaluate": return evaluate(handles.get(arguments.get("frameId")), (String) arguments.get("expression"));
      case "next": step(thread(arguments), StepRequest.STEP_OVER); return null;
      case "stepIn": step(thread(arguments), StepRequest.STEP_INTO); return null;
      case "stepOut": step(thread(arguments), StepRequest.STEP_OUT); return null;
      case "continue": resume(thread(arguments)); return null;
      case "pause": thread(arguments).suspend(); stopped(thread(arguments), "pause", ""); return null;
      case "redefineClasses": return redefine((Map<?, ?>) arguments.get("classes"));
      case "disconnect": vm.dispose(); return null;
      default: throw new IllegalArgumentException("unknown request " + command);
    }
  }

  private void attach(Map<?, ?> arguments) throws Exception {
    for (Object path : (List<?>) arguments.get("sources")) sources.add((String) path);
    AttachingConnector connector = Bootstrap.virtualMachineManager().attachingConnectors().stream()
        .filter(each -> each.name().equals("com.sun.jdi.SocketAttach"))
        .findFirst()
        .orElseThrow();
    Map<String, Connector.Argument> settings = connector.defaultArguments();
    settings.get("hostname").setValue("127.0.0.1");
    settings.get("port").setValue(arguments.get("port").toString());
    settings.get("timeout").setValue("10000");
    vm = connector.attach(settings);
    stops = new Stops(vm, sources);
    event("initialized", null);
  }

  /** A JVM that was started suspended is held by its start event, which is only now taken from the queue. */
  private void begin() {
    new Thread(() -> {
      try {
        while (true) dispatch(vm.eventQueue().remove());
      } catch (VMDisconnectedException | InterruptedException gone) {
        event("terminated", null);
      }
    }).start();
  }

  private void dispatch(EventSet events) {
    for (Event event : events) {
      if (event instanceof ClassPrepareEvent) {
        for (Stops.Point point : stops.place(((ClassPrepareEvent) event).referenceType())) {
          event("breakpoint", Json.object("reason", "changed", "breakpoint", point.json()));
        }
      } else if (event instanceof LocatableEvent && !invoking.contains(((LocatableEvent) event).thread())) {
        worker.execute(() -> consider(events));
        return;
      }
    }
    events.resume();
  }

  private void consider(EventSet events) {
    ThreadReference thread = ((LocatableEvent) events.iterator().next()).thread();
    String reason = null, text = "";
    try {
      for (Event event : events) {
        if (event instanceof StepEvent && reason == null) reason = "step";
        if (event instanceof BreakpointEvent && conditionHolds((BreakpointEvent) event)) reason = "breakpoint";
        if (event instanceof ExceptionEvent && isNews((ExceptionEvent) event)) {
          reason = "exception";
          text = Values.thrown(lastThrown);
        }
      }
      if (reason == null) events.resume();
      else stopped(thread, reason, text);
    } catch (VMDisconnectedException | IncompatibleThreadStateException gone) {
      // The event thread reports the end.
    }
  }

  private boolean conditionHolds(BreakpointEvent event) {
    String condition = ((Stops.Point) event.request().getProperty(Stops.Point.class)).condition;
    try {
      return condition == null || new Evaluator(new Values(event.thread(), invoking), 0).holds(condition);
    } catch (Exception broken) {
      // Stopping lets Jade evaluate it again and show why.
      return true;
    }
  }

  private boolean isNews(ExceptionEvent event) throws IncompatibleThreadStateException {
    if (event.exception().equals(lastThrown) || !stops.escapesProject(event.thread(), event.catchLocation())) return false;
    lastThrown = event.exception();
    return true;
  }

  private void stopped(ThreadReference thread, String reason, String text) {
    EventRequestManager manager = vm.eventRequestManager();
    for (StepRequest step : new ArrayList<>(manager.stepRequests())) {
      if (step.thread().equals(thread)) manager.deleteEventRequest(step);
    }
    event("stopped", Json.object("threadId", number(thread), "reason", reason, "text", text));
  }

  private Object setBreakpoints(Map<?, ?> arguments) {
    List<Stops.Point> points = new ArrayList<>();
    for (Object each : (List<?>) arguments.get("breakpoints")) {
      Map<?, ?> wanted = (Map<?, ?>) each;
      Stops.Point point = new Stops.Point();
      point.line = (int) wanted.get("line");
      point.lastLine = wanted.containsKey("endLine") ? (int) wanted.get("endLine") : 0;
      point.condition = (String) wanted.get("condition");
      points.add(point);
    }
    stops.set((String) ((Map<?, ?>) arguments.get("source")).get("path"), points);
    List<Object> placed = new ArrayList<>();
    points.forEach(point -> placed.add(point.json()));
    return Json.object("breakpoints", placed);
  }

  private Object threads() {
    List<Object> listed = new ArrayList<>();
    for (ThreadReference thread : vm.allThreads()) {
      ThreadGroupReference group = thread.threadGroup();
      if (group != null && group.parent() != null && !group.name().equals("InnocuousThreadGroup")) {
        listed.add(Json.object("id", number(thread), "name", thread.name()));
      }
    }
    return Json.object("threads", listed);
  }

  private int number(ThreadReference thread) {
    if (!threads.contains(thread)) threads.add(thread);
    return threads.indexOf(thread) + 1;
  }

  private ThreadReference thread(Map<?, ?> arguments) {
    return threads.get((int) arguments.get("threadId") - 1);
  }

  private int handle(ThreadReference thread, Object depthOrObject) {
    handles.put(++lastHandle, new Object[] {thread, depthOrObject});
    return lastHandle;
  }

  private Object stack(ThreadReference thread, int levels) throws Exception {
    if (!thread.isSuspended() && heldToInspect.add(thread)) thread.suspend();
    List<Object> frames = new ArrayList<>();
    for (StackFrame frame : thread.frames(0, Math.min(levels, thread.frameCount()))) {
      Location at = frame.location();
      String path = sources.of(at.declaringType());
      String name = at.declaringType().name().replaceAll(".*\\.", "") + "." + at.method().name();
      frames.add(Json.object(
          "id", handle(thread, frames.size()), "name", name, "line", Math.max(0, at.lineNumber()),
          "source", Json.object("path", path == null ? "" : path)));
    }
    return Json.object("stackFrames", frames);
  }

  private Object variables(Object[] handle) throws Exception {
    ThreadReference thread = (ThreadReference) handle[0];
    Map<String, Value> members = handle[1] instanceof Integer
        ? Evaluator.locals(thread.frame((int) handle[1]))
        : Values.members((ObjectReference) handle[1]);
    List<Object> listed = new ArrayList<>();
    members.forEach((name, value) -> listed.add(described(thread, name, "value", value)));
    return Json.object("variables", listed);
  }

  private Object evaluate(Object[] frame, String expression) throws Exception {
    ThreadReference thread = (ThreadReference) frame[0];
    Value value = new Evaluator(new Values(thread, invoking), (int) frame[1]).evaluate(expression);
    return described(thread, expression, "result", value);
  }

  private Object described(ThreadReference thread, String name, String key, Value value) {
    boolean opens = value instanceof ObjectReference && !(value instanceof StringReference);
    String shown = new Values(thread, invoking).shown(value, 2);
    return Json.object("name", name, key, shown, "variablesReference", opens ? handle(thread, value) : 0);
  }

  private void step(ThreadReference thread, int depth) {
    StepRequest request = vm.eventRequestManager().createStepRequest(thread, StepRequest.STEP_LINE, depth);
    PLATFORM.forEach(request::addClassExclusionFilter);
    request.setSuspendPolicy(EventRequest.SUSPEND_EVENT_THREAD);
    request.enable();
    resume(thread);
  }

  private void resume(ThreadReference thread) {
    handles.clear();
    heldToInspect.forEach(ThreadReference::resume);
    heldToInspect.clear();
    thread.resume();
  }

  /** Answers with the methods that some thread is still inside, and so still running in their old form. */
  private Object redefine(Map<?, ?> files) throws Exception {
    Map<ReferenceType, byte[]> classes = new HashMap<>();
    for (Map.Entry<?, ?> each : files.entrySet()) {
      byte[] bytes = Files.readAllBytes(Paths.get((String) each.getValue()));
      for (ReferenceType type : vm.classesByName((String) each.getKey())) classes.put(type, bytes);
    }
    Set<String> stale = new TreeSet<>();
    vm.suspend();
    try {
      vm.redefineClasses(classes);
      stops.placeInLoadedClasses();
      for (ThreadReference thread : vm.allThreads()) {
        for (StackFrame frame : thread.frames()) {
          if (frame.location().method().isObsolete()) stale.add(frame.location().declaringType().name());
        }
      }
    } finally {
      vm.resume();
    }
    return Json.object("stillRunning", new ArrayList<>(stale));
  }

  private static void event(String name, Object body) {
    send(Json.object("type", "event", "event", name, "body", body));
  }

  private static synchronized void send(Object message) {
    byte[] body = Json.write(message).getBytes(StandardCharsets.UTF_8);
    System.out.print("Content-Length: " + body.length + "\r\n\r\n");
    System.out.write(body, 0, body.length);
    System.out.flush();
  }
}
