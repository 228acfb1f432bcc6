// Passes prompts and tool results to `selfevod hook openclaw`, and its answers to the model.
// Any fault means no answer: the agent is never held up.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";

const commandIn = (name) => JSON.parse(readFileSync(new URL(name, import.meta.url), "utf8"));
const HOOK = commandIn("./command.json");
const TIMEOUT_MS = 2000;
const REMEMBERED = 200;
const LATE_ANSWERS = 3;

const ask = (event, [program, ...programArgs] = HOOK) =>
  new Promise((resolve) => {
    const options = { timeout: TIMEOUT_MS, windowsHide: true };
    const child = execFile(program, programArgs, options, (error, text) =>
      resolve(error ? "" : text.trim()),
    );
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(event));
  }).catch(() => "");

// OpenClaw can load a plugin more than once in a process, and its copies must share these.
const memory = (globalThis[Symbol.for("selfevod")] ??= {
  workspaces: new Map(), // by session
  sessions: new Map(), // by tool call: up to 2026.6, the middleware is not told the session
  commands: new Map(), // by background job: a poll's result does not name its command
});
// Apart, as a reloaded plugin may find the others left by an earlier release.
memory.late ??= new Map(); // by session: answers that wait for the next prompt
const remember = (map, key, value) => {
  map.delete(key);
  map.set(key, value);
  if (map.size > REMEMBERED) map.delete(map.keys().next().value);
};
const sessionOf = (context) => context?.sessionId ?? context?.sessionKey;

async function onResult(event, context) {
  const details = event.result?.details ?? {};
  if (details.status === "running") {
    if (event.toolName === "exec") remember(memory.commands, details.sessionId, event.args);
    return;
  }
  // A file that was read or written without an error is not worth starting a process for.
  const failed = event.isError || details.error || details.status === "error";
  if (!failed && ["read", "write", "edit", "ls"].includes(event.toolName)) return;
  const polled = event.toolName === "process" && memory.commands.get(details.sessionId);
  const session = sessionOf(context) ?? memory.sessions.get(event.toolCallId);
  const text = await ask({
    event: "result",
    session,
    cwd: memory.workspaces.get(session) ?? event.cwd,
    toolName: polled ? "exec" : event.toolName,
    args: polled || event.args,
    isError: event.isError,
    result: event.result,
  });
  if (!text) return;
  // Codex only reports its own tools' results, with no thread, and takes no change to them.
  if (context?.runtime === "codex" && !event.threadId) {
    return remember(memory.late, session, [...(memory.late.get(session) ?? []), text]);
  }
  const content = [...(event.result.content ?? []), { type: "text", text }];
  return { result: { ...event.result, content } };
}

// guard.json is there only while a lesson is enforced. Without it, no process is started.
async function onCall(event, context) {
  const session = sessionOf(context);
  remember(memory.sessions, event.toolCallId ?? context?.toolCallId, session);
  if (event.toolKind === "code_mode_exec") return; // JavaScript, whose calls come here one by one
  const cwd = memory.workspaces.get(session) ?? context?.workspaceDir;
  const call = { session, cwd, toolName: event.toolName, args: event.params };
  const blockReason = await ask(call, commandIn("./guard.json"));
  if (blockReason) return { block: true, blockReason };
}

export default {
  id: "selfevod",
  name: "selfevod",
  register(api) {
    api.on("before_prompt_build", async (event, context) => {
      const session = sessionOf(context);
      const cwd = context?.workspaceDir;
      remember(memory.workspaces, session, cwd);
      const late = memory.late.get(session)?.slice(-LATE_ANSWERS) ?? [];
      memory.late.delete(session);
      // What is added here is not kept in the conversation, so each turn needs the orders again.
      const { prompt } = event;
      const fresh = await ask({ event: "prompt", session, cwd, prompt, lastsOneTurn: true });
      const text = [...late, fresh].join("\n").trim();
      if (text) return { prependContext: text };
    });
    // OpenClaw blocks the call if this throws.
    api.on("before_tool_call", (event, context) => onCall(event, context).catch(() => undefined));
    for (const name of ["after_compaction", "before_reset"]) {
      api.on(name, async (_, context) => {
        await ask({ event: "compacted", session: sessionOf(context) });
      });
    }
    api.registerAgentToolResultMiddleware(
      (event, context) => onResult(event, context).catch(() => undefined),
      { runtimes: ["openclaw", "codex"] },
    );
  },
};
