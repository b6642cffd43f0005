// Translates components with svelte2tsx, as svelte-check and Svelte's language server do.

const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");

const GENERATED = /\/\*Ωignore_startΩ\*\/.*?\/\*Ωignore_endΩ\*\//gs;
const IS_TYPESCRIPT = /<script\b[^>]*\blang=["']?(?:ts|typescript)\b/;
// A prop counts as unassigned in the translation, and an element may have two handlers for one event.
const USED_BEFORE_ASSIGNED = 2454;
const REPEATED_NAME = [1117, 2300];

module.exports = ({ ts, info, checker, scratch }) => {
  const { svelte2tsx, internalHelpers } = checker("svelte2tsx");
  const project = createRequire(path.join(info.project.getCurrentDirectory(), "_"));
  const home = isInstalled(project) ? project : checker;
  const { parse, VERSION: version } = home("svelte/compiler");
  const svelte = path.dirname(home.resolve("svelte/package.json"));
  const shims = path.dirname(checker.resolve("svelte2tsx/package.json"));
  const types = internalHelpers.get_global_types(ts.sys, version.startsWith("3."), svelte, shims);
  addFiles(info.languageServiceHost, besideSvelte(types, svelte, scratch));

  const translations = new Map();
  const language = {
    getLanguageId: (file) => (file.endsWith(".svelte") ? "svelte" : undefined),
    createVirtualCode(file, languageId, snapshot) {
      if (languageId !== "svelte") return undefined;
      const text = snapshot.getText(0, snapshot.getLength());
      const isTsFile = IS_TYPESCRIPT.test(text);
      const translation = { id: "root", languageId: isTsFile ? "typescript" : "javascript", text, mappings: [] };
      let code = "export default null;";
      try {
        const options = { parse, version, filename: file, isTsFile, mode: "ts", emitJsDoc: true };
        const made = svelte2tsx(text, { ...options, typingsNamespace: "svelteHTML" });
        code = made.code;
        const { TraceMap, decodedMappings } = checker("@jridgewell/trace-mapping");
        translation.mappings = mappings(text, code, decodedMappings(new TraceMap(made.map.toString())));
        // The translation begins with a line of its own, and these comments only count at the top.
        translation.directive = /<script\b[^>]*>\s*(?:\/\/.*\s*)*?\/\/\s*(@ts-(?:no)?check)/.exec(text)?.[1];
      } catch (error) {
        translation.failure = { start: error.start?.character ?? error.position?.[0] ?? 0, message: error.message };
      }
      if (translation.directive) code = code.replace(/^.*/, (line) => `// ${translation.directive}`.padEnd(line.length));
      translation.snapshot = ts.ScriptSnapshot.fromString(code);
      translations.set(file, translation);
      return translation;
    },
    typescript: {
      extraFileExtensions: [{ extension: "svelte", isMixedContent: true, scriptKind: ts.ScriptKind.Deferred }],
      getServiceScript: (code) =>
        code.languageId === "typescript"
          ? { code, extension: ".ts", scriptKind: ts.ScriptKind.TS }
          : { code, extension: ".js", scriptKind: ts.ScriptKind.JS },
    },
  };

  function isFalse({ code, start, length }, file) {
    const { text } = translations.get(file);
    if (code === USED_BEFORE_ASSIGNED) return text.includes(`export let ${text.slice(start, start + length)}`);
    return REPEATED_NAME.includes(code) && /\bon:\w*$/.test(text.slice(Math.max(0, start - 40), start + 3));
  }
  return { volar: checker, languages: [language], isFalse, failure: (file) => translations.get(file)?.failure };
};

function isInstalled(project) {
  try {
    return Boolean(project.resolve("svelte/compiler"));
  } catch {
    return false;
  }
}

// The declarations that translations rely on import "svelte", and that must be the project's version.
function besideSvelte(types, svelte, scratch) {
  const folder = fs.mkdtempSync(path.join(scratch, "svelte-"));
  fs.mkdirSync(path.join(folder, "node_modules"));
  fs.symlinkSync(svelte, path.join(folder, "node_modules", "svelte"));
  return types.map((file) => {
    if (path.dirname(file) === svelte) return file;
    const copy = path.join(folder, path.basename(file));
    fs.copyFileSync(file, copy);
    return copy;
  });
}

function addFiles(host, files) {
  const own = host.getScriptFileNames.bind(host);
  host.getScriptFileNames = () => [...own(), ...files];
}

// Names are followed only where the text was copied. An error anywhere belongs to the last place that was copied.
function mappings(text, code, lines) {
  const [sourceLines, codeLines] = [text, code].map((each) => [0, ...[...each.matchAll(/\n/g)].map((m) => m.index + 1)]);
  const points = lines.flatMap((segments, line) =>
    segments
      .filter((segment) => segment.length > 1)
      .map(([column, , sourceLine, sourceColumn]) => ({
        generated: codeLines[line] + column,
        source: sourceLines[sourceLine] + sourceColumn,
        lineEnd: (codeLines[line + 1] ?? code.length + 1) - 1,
      })),
  );
  const copied = [];
  const errors = { sourceOffsets: [], generatedOffsets: [], lengths: [], generatedLengths: [] };
  const visible = code.replace(GENERATED, (hidden) => "\0".repeat(hidden.length));
  points.forEach(({ generated, source, lineEnd }, number) => {
    const end = Math.min(points[number + 1]?.generated ?? lineEnd, lineEnd);
    let length = 0;
    while (generated + length < end && code[generated + length] === text[source + length]) length += 1;
    const last = copied.at(-1);
    if (last && last.generated + last.length === generated && last.source + last.length === source) {
      last.length += length;
    } else if (length) {
      copied.push({ generated, source, length });
    }
    for (const shown of visible.slice(generated, end).matchAll(/[^\0]+/g)) {
      errors.sourceOffsets.push(source);
      errors.generatedOffsets.push(generated + shown.index);
      errors.lengths.push(length);
      errors.generatedLengths.push(shown[0].length);
    }
  });
  const names = copied.map(({ generated, source, length }) => ({
    sourceOffsets: [source],
    generatedOffsets: [generated],
    lengths: [length],
    data: { navigation: true, semantic: true },
  }));
  return [...names, { ...errors, data: { verification: true } }];
}
