// What `pinner pin` spends to find a chart in an index of 30 MB, beside the same run on an index of one release.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';
import { parse } from 'yaml';
import { PINNER, Scratch } from '../testing/workspace.mjs';
import { measure, printTable } from './support/measure.mjs';

const BYTES = 30 * 2 ** 20;

/** A release as `helm repo index` writes it, with the annotations and dependencies of a large public repository. */
const release = (name, number) => `  - annotations:
      images: |
        - name: ${name}
          image: reg.example.test/fern/${name}:${number}
      licenses: Apache-2.0
    apiVersion: v2
    appVersion: "${number}"
    created: "2026-03-01T10:00:00.000000000Z"
    dependencies:
    - name: common
      repository: oci://reg.example.test/charts
      tags:
      - common
      version: 2.x.x
    description: A chart that stands for a real one, with a description that is long
      enough to be folded onto a second line.
    digest: ${String(number).padStart(64, '0')}
    keywords:
    - ${name}
    maintainers:
    - name: Fern
      url: https://fern.example.test
    name: ${name}
    urls:
    - https://charts.example.test/${name}-1.${number}.0.tgz
    version: 1.${number}.0
`;

/** `beacon` comes last. Gives the text, and the newest version of each chart. */
function index(charts, bytes) {
  const count = Math.ceil(bytes / charts / release('beacon', 0).length);
  const names = [...Array.from({ length: charts - 1 }, (_, at) => `app${at + 100}`), 'beacon'];
  const entries = names.map(
    (name) => `  ${name}:\n${Array.from({ length: count }, (_, at) => release(name, at)).join('')}`,
  );
  return { text: `apiVersion: v1\nentries:\n${entries.join('')}`, newest: `1.${count - 1}.0` };
}

const asJson = ({ text, newest }) => {
  const [head, ...charts] = text.split(/^(?= {2}\w+:$)/m);
  const releases = parse(charts.at(-1)).beacon;
  const entries = Object.fromEntries(charts.map((chart) => [/\w+/.exec(chart)[0], releases]));
  return { text: JSON.stringify({ ...parse(head), entries }, null, 1), newest };
};

const INDEXES = {
  'one release': index(1, 1),
  '150 charts': index(150, BYTES),
  'one chart': index(1, BYTES),
  '150 charts, JSON': asJson(index(150, BYTES)),
};

const rows = [];
for (const [name, { text, newest }] of Object.entries(INDEXES)) {
  const body = gzipSync(text);
  const server = createServer((_, response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(body));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const repo = new Scratch({
    'pinner.toml': '[ecosystems]\nhelm = true\n',
    'Chart.yaml': `dependencies:\n- {name: beacon, version: 1.x, repository: "http://127.0.0.1:${server.address().port}"}\n`,
  });
  const options = { cwd: repo.root, env: repo.env };
  const { cpu, megabytes, stdout } = await measure(process.execPath, [PINNER, 'pin', '--dry-run'], options);
  if (!stdout.includes(`version: ${newest},`)) throw new Error(`pin did not choose ${newest}:\n${stdout}`);
  rows.push([name, (text.length / 2 ** 20).toFixed(0), cpu.toFixed(2), megabytes.toFixed(0)]);
  server.close();
  repo.remove();
}
printTable(['Index', 'Size (MB)', 'CPU (s)', 'Peak memory (MB)'], rows);
