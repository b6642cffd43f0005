// Borrows Vue's translation of components from vue-tsc or from Vue's language server.

module.exports = ({ ts, info, checker, through }) => {
  if (checker("./package.json").name === "vue-tsc") {
    return { volar: checker, languages: fromVueTsc(ts, info, checker) };
  }
  const volar = through(checker, "@vue/typescript-plugin");
  const core = volar("@vue/language-core");
  const options = info.project.getCompilationSettings();
  const { vueOptions } = options.configFilePath
    ? core.createParsedCommandLine(ts, ts.sys, options.configFilePath)
    : core.createParsedCommandLineByJson(ts, ts.sys, info.project.getCurrentDirectory(), {});
  return { volar, languages: [core.createVueLanguagePlugin(ts, options, vueOptions, (id) => id)] };
};

// Each version of vue-tsc sets Vue up in its own way, and hands the result to `runTsc`. Here nothing is run.
function fromVueTsc(ts, info, checker) {
  const program = {
    options: info.project.getCompilationSettings(),
    host: { ...ts.sys, writeFile() {}, useCaseSensitiveFileNames: () => ts.sys.useCaseSensitiveFileNames },
    get rootNames() {
      return info.languageServiceHost.getScriptFileNames();
    },
  };
  let made;
  checker("@volar/typescript/lib/quickstart/runTsc").runTsc = (_tsc, _extensions, make) => {
    made = make(ts, program);
  };
  checker("./index.js").run();
  return made.languagePlugins ?? made;
}
