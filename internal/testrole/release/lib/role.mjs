// What the test Agent and Worker share. The Go package lists the settings.
import { spawn } from 'node:child_process';
import { appendFileSync, renameSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const write = (stream, text) => new Promise((done) => stream.write(text, done));
const print = (line) => write(process.stdout, `${line}\n`);

function send(event) {
  if (process.env.RULITH_LOCAL_EVENTS !== 'ipc' || !process.connected) return undefined;
  return new Promise((done) => process.send({ protocol: 'rulith-local-event', event }, done));
}

// A test that waits for the file never sees half of it.
function publish(file, text) {
  writeFileSync(`${file}.${process.pid}`, text);
  renameSync(`${file}.${process.pid}`, file);
}

async function flood(bytes) {
  const block = `${'flood '.repeat(16)}end\n`.repeat(500);
  for (let sent = 0; sent < bytes; sent += block.length) {
    await write(process.stdout, block);
    await new Promise(setImmediate);
  }
}

function obeyStop(role, setting, managedStop) {
  const stop = async (how) => {
    await print(`${role} stopping (${how})`);
    if (setting('IGNORE_STOP')) return;
    if (setting('DRAIN')) {
      await sleep(Number(setting('DRAIN')));
      await print(`${role} drained`);
    }
    process.exit(0);
  };
  process.on('SIGTERM', () => stop('SIGTERM'));
  process.on('message', (message) => {
    if (managedStop && message?.protocol === 'rulith-local-control' && message.operation === 'stop') stop('managed');
  });
  process.on('disconnect', () => setting('IGNORE_STOP') || process.exit(0));
  process.stdout.on('error', () => {});
  setInterval(() => {}, 2 ** 30);
}

async function showOff(setting) {
  const { pid, env, argv } = process;
  if (setting('STARTS')) appendFileSync(setting('STARTS'), `${pid}\n`);
  if (setting('REPORT')) publish(setting('REPORT'), JSON.stringify({ pid, argv: argv.slice(1), cwd: process.cwd(), env }));
  for (const name of setting('IMPORT').split(',').filter(Boolean)) {
    await import(name);
    await print(`imported ${name}`);
  }
  if (setting('PRINT')) {
    await print(setting('PRINT'));
    await write(process.stderr, `${setting('PRINT')}\n`);
  }
  if (setting('PRINT_ENV')) await print(Object.entries(env).map((pair) => pair.join('=')).join('\n'));
  if (setting('GRANDCHILD')) {
    const child = spawn(process.execPath, ['-e', 'setTimeout(() => {}, 600e3)'], { detached: true, stdio: 'ignore', env: {} });
    child.unref();
    publish(setting('GRANDCHILD'), `${child.pid}\n`);
  }
}

export async function run({ role, ready, credentials }) {
  const setting = (name) => (process.env[`TESTROLE_${name}`] ?? '').replaceAll('{role}', role);
  const managedStop = setting('MANAGED_STOP') !== '0';
  obeyStop(role, setting, managedStop);
  await showOff(setting);
  await flood(Number(setting('FLOOD')) || 0);
  if (setting('EXIT')) process.exit(Number(setting('EXIT')));

  const missing = credentials.filter((name) => !process.env[name]?.trim());
  if (missing.length > 0 && !setting('NO_SETUP')) {
    const reason = `${missing.join(' and ')} not set`;
    await print(`${role} needs setup: ${reason}`);
    await send({ type: 'availability', state: 'needs setup', reason });
    return;
  }
  if (setting('NEVER_READY')) return;
  if (setting('READY_AFTER')) await sleep(Number(setting('READY_AFTER')));
  await print(`${role} ready`);
  await send(managedStop ? { type: ready, managedStop } : { type: ready });
  await send({ type: 'availability', state: setting('STATE') || 'online' });

  if (setting('CRASH_AFTER')) setTimeout(() => process.exit(Number(setting('CRASH_CODE') || 1)), Number(setting('CRASH_AFTER')));
  if (setting('FLOOD') === 'forever') await flood(Infinity);
}
