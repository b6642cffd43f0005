// Borrows Astro's translation of components from its language server, which `astro check` is built on.

const { pathToFileURL } = require("node:url");

// A component's top level may return, and its tags may repeat an attribute.
const ALLOWED = [1108, 1208, 17001];

module.exports = ({ ts, info, checker, through }) => {
  const isServer = checker("./package.json").name === "@astrojs/language-server";
  const server = isServer ? checker : through(checker, "@astrojs/language-server");
  const core = server("./dist/core/index.js");
  const astro = server("./dist/utils.js").getAstroInstall([info.project.getCurrentDirectory()]);
  core.addAstroTypes(typeof astro === "string" ? undefined : astro, ts, info.languageServiceHost);

  const inner = core.getAstroLanguagePlugin();
  const uri = (file) => ({ path: pathToFileURL(file).pathname, fsPath: file });
  const language = {
    getLanguageId: (file) => inner.getLanguageId(uri(file)),
    createVirtualCode: (file, ...rest) => inner.createVirtualCode(uri(file), ...rest),
    typescript: { ...inner.typescript, getExtraServiceScripts: undefined },
  };
  return {
    volar: through(server, "@volar/language-server"),
    languages: [language],
    isFalse: (diagnostic) => ALLOWED.includes(diagnostic.code),
  };
};
