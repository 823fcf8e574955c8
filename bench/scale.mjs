// Usage: npm run bench:scale
// The cost of starting, of ten times the input, and of many lookups on slow hosts.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { PINNER, Scratch } from '../testing/workspace.mjs';
import { AXES } from './support/axes.mjs';
import { measure, printTable } from './support/measure.mjs';

const [HOSTS, REFERENCES, DELAY_MS] = [4, 500, 50];

const node = (repo, args, options) => measure(process.execPath, args, { cwd: repo.root, env: repo.env, ...options });

async function start() {
  const repo = new Scratch({ 'main.tf': 'module "net" {\n  source  = "fernlab/net/aws"\n  version = "5.1.0"\n}\n' });
  for (const command of ['init', 'pin']) await repo.succeed(process.execPath, [PINNER, command]);
  const [bare, check] = [
    await node(repo, ['-e', '0'], { runs: 21 }),
    await node(repo, [PINNER, 'check'], { runs: 21 }),
  ];
  const ms = (seconds) => `${Math.round(seconds * 1000)} ms`;
  console.log(`check of one small project: ${ms(check.cpu)} of CPU, ${ms(check.cpu - bare.cpu)} more than node -e 0`);
  repo.remove();
}

async function growth() {
  const rows = [];
  for (const { name, size, files, args, env, codes } of AXES) {
    const results = [];
    for (const count of [size, size * 10]) {
      const repo = new Scratch(files(count), env);
      repo.commit();
      results.push(await node(repo, [PINNER, ...args], { codes, runs: 3 }));
      repo.remove();
    }
    const [small, large] = results;
    const cpu = `${small.cpu.toFixed(2)} and ${large.cpu.toFixed(2)}`;
    const command = `\`${args.filter((arg) => arg !== '--offline').join(' ')}\``;
    const input = `${size.toLocaleString('en')} and ${(size * 10).toLocaleString('en')} ${name}`;
    rows.push([command, input, cpu, (large.cpu / small.cpu).toFixed(1), Math.round(large.megabytes)]);
  }
  printTable(['Command', 'Input', 'CPU (s)', 'Ratio', 'Peak memory (MB)'], rows);
}

/** A module registry that answers for any name, late. */
async function slowRegistry(asked) {
  const server = createServer((request, response) => {
    asked.push(url + request.url);
    const answer = request.url.includes('well-known')
      ? { 'modules.v1': '/m/' }
      : { modules: [{ versions: [{ version: '1.2.3' }] }] };
    setTimeout(() => response.end(JSON.stringify(answer)), DELAY_MS);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  return { url, close: () => server.close().closeAllConnections() };
}

async function lookups() {
  const asked = [];
  const registries = await Promise.all(Array.from({ length: HOSTS }, () => slowRegistry(asked)));
  const modules = Array.from(
    { length: REFERENCES },
    (_, n) => `module "m${n}" {\n  source  = "r${n % HOSTS}.example.test/fern/m${n}/aws"\n  version = "~> 1.0"\n}\n`,
  );
  const repo = new Scratch(
    { 'main.tf': modules.join('\n') },
    { PINNER_MIRRORS: registries.map(({ url }, n) => `r${n}.example.test=${url}`).join() },
  );
  repo.commit();
  const before = () => {
    asked.length = 0;
    repo.git('checkout', '.');
    repo.git('clean', '-fq');
  };
  const pin = await node(repo, [PINNER, 'pin'], { before });
  const [requests, started] = [asked.splice(0), performance.now()];
  for (const url of requests) await (await fetch(url)).text();
  const serial = (performance.now() - started) / 1000;
  console.log(
    `pin of ${REFERENCES} references: ${pin.wall.toFixed(2)} s; its ${requests.length} requests one by one: ${serial.toFixed(2)} s, ${(serial / pin.wall).toFixed(1)} times as long`,
  );
  for (const registry of registries) registry.close();
  repo.remove();
}

await start();
await growth();
await lookups();
