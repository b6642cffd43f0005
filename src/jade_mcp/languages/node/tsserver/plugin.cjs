// A plugin for tsserver. It teaches the server component files, and takes the request to reload.
// `adapters.py` writes the settings. Volar is the library by which checkers lend a translation to tsserver.

const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");

const settings = JSON.parse(fs.readFileSync(process.env.JADE_TSSERVER_SETTINGS, "utf8"));
const CANARY = /jade_canary_\d+_/;
const ALIAS = /(?<=\.\w+)\.jade\.tsx?$/;
const projects = new WeakMap();
let isSetUp = false;

module.exports = ({ typescript: ts }) => ({
  create(info) {
    if (!isSetUp) setUp(info);
    if (!projects.has(info.project)) {
      projects.set(info.project, withComponents(ts, info));
      return projects.get(info.project).service;
    }
    return info.languageService;
  },
  getExternalFiles(project, level) {
    const known = projects.get(project);
    if (!known) return [];
    if (level !== 0 || !known.aliases) known.aliases = aliasesIn(ts, project);
    return [...(known.plugin?.getExternalFiles(project, level) ?? []), ...known.aliases];
  },
});

// A component with no checker is opened as its scripts, under an alias. That must belong to the component's project.
function aliasesIn(ts, project) {
  if (!settings.unread.length || project.projectKind !== ts.server.ProjectKind.Configured) return [];
  const config = ts.readJsonConfigFile(project.getProjectName(), ts.sys.readFile);
  const kinds = settings.unread.map((extension) => ({ extension, scriptKind: ts.ScriptKind.Deferred }));
  const folder = project.getCurrentDirectory();
  const { fileNames } = ts.parseJsonSourceFileConfigFileContent(config, ts.sys, folder, {}, undefined, [], kinds);
  const components = fileNames.filter((file) => settings.unread.includes(path.extname(file).slice(1)));
  return components.flatMap((file) => [`${file}.jade.ts`, `${file}.jade.tsx`]);
}

function setUp({ serverHost: host, session, project }) {
  isSetUp = true;
  // Older servers never answer their own request for this.
  const { projectService } = project;
  session?.addProtocolHandler?.("jadeReload", () => {
    projectService.reloadProjects();
    return { response: true, responseRequired: true };
  });
  const [readFile, fileExists] = [host.readFile.bind(host), host.fileExists.bind(host)];
  host.readFile = (file, ...rest) => (ALIAS.test(file) ? "" : readFile(file, ...rest));
  host.fileExists = (file) => fileExists(file.replace(ALIAS, ""));
}

// The `require` of a package that another one depends on.
function through(dependent, name) {
  const folders = dependent.resolve.paths(name).map((folder) => path.join(folder, name, "package.json"));
  return createRequire(fs.realpathSync(folders.find((file) => fs.existsSync(file))));
}

function withComponents(ts, info) {
  const folder = info.project.getCurrentDirectory();
  const loaded = new Map();
  for (const { name, module, checkers } of settings.frameworks) {
    // The checker of the nearest package that has such components, above the project or else below it.
    const homes = Object.keys(checkers).sort((a, b) => b.length - a.length);
    const home = homes.find((each) => isWithin(folder, each)) ?? homes.findLast((each) => isWithin(each, folder));
    try {
      const checker = createRequire(path.join(checkers[home ?? homes[0]], "package.json"));
      loaded.set(`.${name}`, require(module)({ ts, info, checker, through, scratch: settings.scratch }));
    } catch (error) {
      loaded.set(`.${name}`, { error });
    }
  }
  const working = [...loaded.values()].filter((each) => !each.error);
  let [plugin, service] = [undefined, info.languageService];
  if (working.length) {
    const volar = working[0].volar("@volar/typescript/lib/quickstart/createLanguageServicePlugin");
    const languagePlugins = working.flatMap((each) => each.languages);
    plugin = volar.createLanguageServicePlugin(() => ({ languagePlugins }))({ typescript: ts });
    service = plugin.create(info);
  }
  return { plugin, service: loaded.size ? withComponentErrors(ts, info, service, loaded) : service };
}

const isWithin = (inner, outer) => (inner + path.sep).startsWith(outer + path.sep);

function withComponentErrors(ts, info, service, loaded) {
  const error = (file, start, messageText) => ({ file, start, length: 0, messageText, category: 1, code: 0 });

  const diagnosing = (method, more) => (name) => {
    const framework = loaded.get(path.extname(name));
    if (framework?.error) throw new Error(`the checker did not load: ${framework.error.message ?? framework.error}`);
    const found = service[method](name);
    if (!framework) return found;
    const file = service.getProgram().getSourceFile(name);
    return [...found.filter((each) => !framework.isFalse?.(each, name)), ...more(file, framework)];
  };

  const own = {
    getSyntacticDiagnostics: diagnosing("getSyntacticDiagnostics", (file, framework) => {
      const failure = framework.failure?.(file.fileName);
      return failure ? [error(file, failure.start, failure.message.split("\n")[0])] : [];
    }),
    // The canary follows the markup, where it is mere text. It is reported if the compiler checks this file.
    getSemanticDiagnostics: diagnosing("getSemanticDiagnostics", (file) => {
      const isTyped = [ts.ScriptKind.TS, ts.ScriptKind.TSX].includes(file.scriptKind);
      const isChecked = file.checkJsDirective?.enabled ?? (isTyped || service.getProgram().getCompilerOptions().checkJs);
      const text = info.project.getScriptInfo(file.fileName).getSnapshot();
      const canary = CANARY.exec(text.getText(Math.max(0, text.getLength() - 80), text.getLength()));
      return isChecked && canary ? [error(file, 0, canary[0])] : [];
    }),
  };
  return new Proxy(service, { get: (target, key) => (Object.hasOwn(own, key) ? own[key] : target[key]) });
}
