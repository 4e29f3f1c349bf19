// Installs the rulith named in the first argument into $HOME, and uses its Worker.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { after, before, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

const program = process.argv[2];
const home = process.env.HOME;
const cwd = `${home}/app`;
const secret = 'a-key-for-this-test';
const client = new Client({ name: 'test', version: '1' });
let supervisor;

function rulith(code, args, input) {
  const result = spawnSync(program, args, { cwd, input, encoding: 'utf8' });
  assert.equal(result.status, code, `${args.join(' ')}\n${result.stdout}${result.stderr}`);
  return result;
}

async function until(what, holds) {
  for (const deadline = Date.now() + 60_000; !holds(); await sleep(50)) {
    assert.ok(Date.now() < deadline, `never happened: ${what}`);
  }
}

const run = (command, options) => client.callTool({ name: 'run_command', arguments: { command } }, undefined, options);
const text = (result) => result.content.map((part) => part.text).join('');
const worker = () => JSON.parse(spawnSync(program, ['status', '--json']).stdout).agents?.[0]?.roles?.worker;

// A command that holds a lock for as long as it lives.
const hold = (name) => `flock ${name} sleep 600`;
const held = (name) => fs.existsSync(`${cwd}/${name}`) && spawnSync('flock', ['-n', name, 'true'], { cwd }).status === 1;

before(async () => {
  rulith(0, ['install', '--no-service']);
  rulith(0, ['project', 'open', cwd]);
  rulith(0, ['config', 'set', 'agent.env.RULITH_MODEL_KEY'], secret);
  const tools = { 'acme.echo@1': { adapter: 'run', entry: 'echo.sh', params: { word: 'string' } }, 'acme.get@1': { adapter: 'http' } };
  fs.writeFileSync(`${home}/.rulith/worker-tools.json`, JSON.stringify({ format: 'rulith-worker-tools/1', tools }), { mode: 0o600 });
  const adapters = `${home}/.local/share/rulith/adapters/default`;
  fs.mkdirSync(adapters, { recursive: true });
  fs.writeFileSync(`${adapters}/echo.sh`, '#!/bin/sh\necho "$1"\n', { mode: 0o755 });
  supervisor = spawn(program, ['start', '--role', 'worker'], { stdio: ['ignore', 'ignore', 'inherit'] });
  await until('the Worker runs', () => worker()?.state === 'running');
  await client.connect(new StdioClientTransport({ command: program, args: ['mcp'], cwd, env: process.env }));
});

after(async () => {
  await client.close();
  if (supervisor?.kill()) await once(supervisor, 'exit');
});

test('list and call', async () => {
  const names = (await client.listTools()).tools.map((tool) => tool.name);
  for (const name of ['run_command', 'web_fetch', 'acme_echo_1']) assert.ok(names.includes(name), names.join());
  assert.ok(text(await run('pwd')).includes(cwd));
  assert.equal((await run('exit 7')).isError, true);
});

test('a credential cannot be read', async () => {
  const settings = `${home}/.rulith/local.json`;
  fs.copyFileSync(settings, `${cwd}/control.json`);
  assert.ok(text(await run('cat control.json')).includes(secret));
  const result = await run(`cat ${settings}`);
  assert.equal(result.isError, true);
  assert.ok(!JSON.stringify(result).includes(secret));
});

test('progress, then cancellation', async () => {
  const abort = new AbortController();
  let progress = 0;
  const call = assert.rejects(run(`echo begun; ${hold('a')}`, { signal: abort.signal, onprogress: () => progress++ }));
  await until('progress', () => progress > 0 && held('a'));
  abort.abort();
  await call;
  await until('the command ends', () => !held('a'));
});

test('a restart of the Worker', async () => {
  const call = assert.rejects(run(hold('b')), /the Worker stopped/);
  await until('the command runs', () => held('b'));
  process.kill(worker().pid, 'SIGKILL');
  await call;
  assert.match(text(await run('echo again')), /again/);

  const { pid } = worker();
  rulith(0, ['config', 'set', 'worker.env.COLOUR', 'teal']);
  await until('a new Worker', () => ![0, pid].includes(worker().pid));
  assert.match(text(await run('echo $COLOUR')), /teal/);
});

test('rulith tool', async () => {
  assert.match(rulith(0, ['tool', 'list']).stdout, /acme_echo_1\(word\)[^]*Not served.*acme\.get@1 \(http\)/);
  assert.equal(rulith(0, ['tool', 'call', 'acme.echo@1', '-'], '\ufeff{"word":\r\n"hi"}').stdout, '{"word":"hi"}\n');
  assert.equal(JSON.parse(rulith(1, ['tool', 'call', 'run_command', '{"command":"false"}', '--json']).stdout).isError, true);
  assert.match(rulith(2, ['tool', 'call', 'nothing']).stderr, /rulith tool list/);

  const caller = spawn(program, ['tool', 'call', 'run_command', JSON.stringify({ command: hold('c') })], { cwd });
  await until('the command runs', () => held('c'));
  caller.kill('SIGINT');
  assert.deepEqual(await once(caller, 'exit'), [130, null]);
  await until('the command ends', () => !held('c'));
});
