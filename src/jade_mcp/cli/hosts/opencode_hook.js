// OpenCode's hooks are plugins. This one passes its edits to `jade-mcp hook`, in the form that other hosts use.
import { execFile } from "node:child_process";

const EDIT_TOOLS = new Set(["edit", "write", "multiedit", "apply_patch"]);

async function server({ directory }, { command: [program, ...words], timeout }) {
  const ask = (step, call, args) =>
    new Promise((resolve) => {
      const child = execFile(program, [...words, step], { timeout }, (error, stdout) => resolve(error ? "" : stdout));
      child.stdin.on("error", () => {});
      child.stdin.end(JSON.stringify({ cwd: directory, tool_name: call.tool, tool_use_id: call.callID, tool_input: args }));
    })
      .then((stdout) => JSON.parse(stdout).hookSpecificOutput.additionalContext)
      .catch(() => "");

  return {
    "tool.execute.before": async (call, { args }) => {
      if (EDIT_TOOLS.has(call.tool)) await ask("before", call, args);
    },
    "tool.execute.after": async (call, result) => {
      const text = EDIT_TOOLS.has(call.tool) && (await ask("after", call, call.args));
      if (text) result.output += `\n\n${text}`;
    },
  };
}

export default { id: "jade", server };
