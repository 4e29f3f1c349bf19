// What the supervisor sends. The Go types of the same names are the source.
type Tone = "ok" | "warn" | "fail" | "plain";
type Content = Node | string | false | undefined | Content[];

interface Trouble { reason?: string; fix?: string }
interface Fault { summary: string; details?: string[]; hints?: string[] }
interface Reply<T> { result?: T; error?: Fault }
interface Question { text: string; explanation: string; yes: string; no: string }

interface Role extends Trouble { state: string; pid: number; restarts: number; availability?: string }
interface Agent extends Trouble { name: string; isolation: "on" | "off"; commandsRefused?: boolean; roles: Record<string, Role> }
interface Status {
  release: { version: string; path: string; signer?: string; verifiedAt?: string };
  supervisor: Trouble & { pid: number };
  sandbox?: Trouble;
  agents: Agent[];
}
interface Project { path: string; agent: string; state: string }
interface Variable { key: string; label: string; secret: boolean; set: boolean }
interface Call { time: string; agent: string; tool: string; project?: string; isolated: boolean; ranCommand: boolean; outcome: string; durationMs: number }
interface LogEntry { time: string; source: string; text: string }
interface State {
  run: string;
  canChange: boolean;
  status: Status;
  projects: Project[] | null;
  variables: Record<string, Variable[]>;
  calls: Call[] | null;
  logs: LogEntry[] | null;
  trouble?: Fault;
}

interface Check { id: string; status: "ok" | "warn" | "fail"; detail: string; fix?: string }
interface Findings { ok: boolean; checks: Check[]; mended?: string[]; unprotected: { path: string; cause: string; fix: string }[] | null }

interface Stopped { pid: number; name: string; reason?: string }
interface Ended { stopped?: Stopped[] | null; survivors?: Stopped[] | null; notice?: string; warning?: string }
