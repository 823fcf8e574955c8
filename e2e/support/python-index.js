// A package index on loopback that serves real wheels, which it builds itself.
import { createHash } from 'node:crypto';
import { createServer } from 'node:http';
import { crc32 } from 'node:zlib';

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

function littleEndian(...fields) {
  return Buffer.concat(
    fields.map(([size, value]) => {
      const bytes = Buffer.alloc(size);
      bytes.writeUIntLE(value, 0, size);
      return bytes;
    }),
  );
}

/** A zip archive without compression. */
function zip(files) {
  const [entries, directory] = [[], []];
  let offset = 0;
  for (const [path, text] of Object.entries(files)) {
    const [name, data] = [Buffer.from(path), Buffer.from(text)];
    const sizes = littleEndian([4, crc32(data)], [4, data.length], [4, data.length], [2, name.length], [2, 0]);
    const header = Buffer.concat([littleEndian([2, 20], [6, 0], [2, 0x21]), sizes]);
    entries.push(Buffer.concat([littleEndian([4, 0x04034b50]), header, name, data]));
    directory.push(littleEndian([4, 0x02014b50], [2, 20]), header, Buffer.alloc(10), littleEndian([4, offset]), name);
    offset += entries.at(-1).length;
  }
  const [listing, count] = [Buffer.concat(directory), entries.length];
  const end = littleEndian([4, 0x06054b50], [4, 0], [2, count], [2, count], [4, listing.length], [4, offset], [2, 0]);
  return Buffer.concat([...entries, listing, end]);
}

function buildWheel(name, version, { requires = [], extras = [], python }) {
  const module = name.replaceAll('-', '_');
  const info = `${module}-${version}.dist-info`;
  const metadata = [
    'Metadata-Version: 2.1',
    `Name: ${name}`,
    `Version: ${version}`,
    ...(python ? [`Requires-Python: ${python}`] : []),
    ...extras.map((extra) => `Provides-Extra: ${extra}`),
    ...requires.map((requirement) => `Requires-Dist: ${requirement}`),
    '',
  ].join('\n');
  const files = {
    [`${module}.py`]: `version = "${version}"\n`,
    [`${info}/METADATA`]: metadata,
    [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nGenerator: test\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
  };
  const record = [...Object.keys(files), `${info}/RECORD`].map((path) => `${path},,\n`).join('');
  const bytes = zip({ ...files, [`${info}/RECORD`]: record });
  return { name, version, filename: `${module}-${version}-py3-none-any.whl`, bytes, metadata, sha256: sha256(bytes) };
}

const IN_TREE_BACKEND = '[build-system]\nrequires = []\nbuild-backend = "setup"\nbackend-path = ["."]\n';

const escape = (text) => text.replaceAll('<', '&lt;').replaceAll('>', '&gt;');

export class PythonIndex {
  #wheels = [];
  #server = createServer((request, response) => {
    const [status, type, body] = this.#answer(request);
    const headers = { 'content-type': type, 'content-length': Buffer.byteLength(body), 'cache-control': 'no-store' };
    response.writeHead(status, headers).end(body);
  });

  /** `html`: never answer in JSON. `metadata`: serve each wheel's metadata beside it. */
  static async start({ html = false, metadata = true } = {}) {
    const index = Object.assign(new PythonIndex(), { html, metadata });
    await new Promise((listening) => index.#server.listen(0, '127.0.0.1', listening));
    return Object.assign(index, { url: `http://127.0.0.1:${index.#server.address().port}/simple` });
  }

  /** `options`: `requires`, `extras`, `python` and `yanked`. Gives the wheel. */
  publish(name, version, options = {}) {
    this.#wheels.push({ ...options, ...buildWheel(name, version, options) });
    return this.#wheels.at(-1);
  }

  /** A release with no wheel and no metadata: what it requires is known only by running its setup.py. */
  publishSource(name, version, setup) {
    const folder = `${name.replaceAll('-', '_')}-${version}`;
    const bytes = zip({ [`${folder}/setup.py`]: setup, [`${folder}/pyproject.toml`]: IN_TREE_BACKEND });
    this.#wheels.push({ name, version, filename: `${folder}.zip`, bytes, sha256: sha256(bytes) });
  }

  close() {
    this.#server.close().closeAllConnections();
  }

  #answer({ url, headers }) {
    const path = decodeURIComponent(url).replace(/\.metadata$/, '');
    const wheel = this.#wheels.find(({ filename }) => path === `/files/${filename}`);
    if (wheel) return [200, 'application/octet-stream', url.endsWith('.metadata') ? wheel.metadata : wheel.bytes];
    const wheels = this.#wheels.filter(({ name }) => url === `/simple/${name}/`);
    if (wheels.length === 0) return [404, 'text/plain', 'not found'];
    return this.html || !headers.accept?.includes('json') ? this.#htmlPage(wheels) : this.#jsonPage(wheels);
  }

  #jsonPage(wheels) {
    const files = wheels.map(({ filename, sha256: hash, python, yanked = false, metadata }) => ({
      filename,
      url: `../../files/${filename}`,
      hashes: { sha256: hash },
      'requires-python': python,
      'core-metadata': this.metadata && metadata && { sha256: sha256(metadata) },
      yanked,
    }));
    const page = { meta: { 'api-version': '1.0' }, name: wheels[0].name, files };
    return [200, 'application/vnd.pypi.simple.v1+json', JSON.stringify(page)];
  }

  #htmlPage(wheels) {
    const links = wheels.map(({ filename, sha256: hash, python, yanked, metadata }) => {
      const attributes = [
        `href="../../files/${filename}#sha256=${hash}"`,
        python && `data-requires-python="${escape(python)}"`,
        yanked && 'data-yanked=""',
        this.metadata && metadata && `data-core-metadata="sha256=${sha256(metadata)}"`,
      ];
      return `<a ${attributes.filter(Boolean).join(' ')}>${filename}</a><br>`;
    });
    return [200, 'text/html', `<!DOCTYPE html><html><body>\n${links.join('\n')}\n</body></html>`];
  }
}
