import { createServer } from 'node:http';
import { onCleanup, scratch } from '../../../testing/jest.mjs';
import { pin } from '../src';

/** Serves `pages` by path, and notes each request's path and credentials. Other hosts get this server as their proxy. */
async function serve(pages) {
  const seen = [];
  const server = createServer(({ url, headers }, response) => {
    seen.push(`${url} ${Buffer.from(headers.authorization?.slice(6) ?? '', 'base64')}`.trim());
    const page = pages[url] ?? { status: 404 };
    response.writeHead(page.status ?? 200, { 'content-type': 'text/html', ...page.headers }).end(page.body);
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  onCleanup(() => server.close());
  const host = `127.0.0.1:${server.address().port}`;
  return { host, url: `http://${host}`, seen };
}

const page = (...names) => ({ body: names.map((name) => `<a href="/files/${name}">x</a>`).join('') });

async function pinned(server, files, env) {
  const repo = scratch(files, { https_proxy: server.url, ...env });
  const { references } = await pin({ path: repo.root, env: repo.env });
  return { repo, versions: references.map((each) => each.pinned) };
}

const TWO_INDEXES = { '/a/fern/': page('fern-1.0.tar.gz'), '/b/fern/': page('fern-2.0.tar.gz') };
const PROJECT = '[project]\ndependencies = ["fern"]\n';

test('reads the links that real indexes write', async () => {
  const body = `<A HREF='Fern.Math-1.0%2Bcpu-py3-none-any.whl?x=1#md5=0' data-requires-python="&#x3e;=3.6" title="a>b">
    <a href=fern_math-2.0.zip data-yanked><a href="fern-math-extra-9.0.tar.gz"><a href="fern_math-8.0.exe">
    <a data-requires-python=">=3.12" href="fern_math-3.0.tar.gz"><a href="fern_math-latest.tar.gz">`;
  const server = await serve({ '/fern-math/': { body } });
  const files = { 'requirements.txt': 'fern-math\n', Dockerfile: 'FROM python:3.11-slim # pinner:ignore\n' };
  const { repo } = await pinned(
    server,
    { ...files, 'pinner.toml': 'ecosystems.docker = false' },
    { PIP_INDEX_URL: server.url },
  );
  expect(repo.read('requirements.txt')).toBe('fern-math==1.0\n');
});

test('pip takes the best of all indexes, and uv the first that has the package', async () => {
  const server = await serve(TWO_INDEXES);
  const files = {
    'requirements.txt': 'fern\n',
    'app/pyproject.toml': PROJECT,
    '~/.config/uv/uv.toml': `[[index]]\nurl = "${server.url}/a"\n`,
  };
  const { versions } = await pinned(server, files, { UV_DEFAULT_INDEX: `${server.url}/b` });
  expect(versions).toEqual(['1.0', '2.0']);
  expect(server.seen.sort()).toEqual(['/a/fern/', '/b/fern/']);
});

test.each([
  ['the URL', (host) => [{ 'requirements.txt': `-i http://me:\${TOKEN}@${host}/a\nfern\n` }, { TOKEN: 's3cret' }]],
  [
    '.netrc',
    (host) => [
      {
        'requirements.txt': `-i http://${host}/a\nfern\n`,
        '~/.netrc': 'machine other login x password y\nmachine 127.0.0.1\n login me password s3cret\n',
      },
    ],
  ],
  [
    "uv's variables",
    (host) => [
      { 'pyproject.toml': PROJECT, 'uv.toml': `[[index]]\nname = "my-own"\nurl = "http://${host}/a"\n` },
      { UV_INDEX_MY_OWN_USERNAME: 'me', UV_INDEX_MY_OWN_PASSWORD: 's3cret' },
    ],
  ],
])('takes credentials from %s, and keeps them from the lock and from other hosts', async (_, setUp) => {
  const other = await serve(TWO_INDEXES);
  const server = await serve({ '/a/fern/': { status: 302, headers: { location: `${other.url}/b/fern/` } } });
  const { repo, versions } = await pinned(server, ...setUp(server.host));
  expect(versions).toEqual(['2.0']);
  expect([server.seen, other.seen]).toEqual([['/a/fern/ me:s3cret'], ['/b/fern/']]);
  expect(repo.read('pinner.lock.json')).not.toContain('s3cret');
});

test('a refusal says how to log in, and a sign-in page is no release', async () => {
  const server = await serve({ '/fern/': { status: 401 }, '/other/': { body: '<a href="/login">Sign in</a>' } });
  const failure = await pinned(
    server,
    { 'requirements.txt': 'fern\nother\n' },
    { PIP_INDEX_URL: `http://me:s3cret@${server.host}` },
  ).catch((error) => error);
  expect(failure.problems).toMatchObject([
    { line: 1, message: expect.stringContaining('refused access'), hint: expect.stringContaining('.netrc') },
    { line: 2, message: expect.stringContaining('has no package other') },
  ]);
  expect(JSON.stringify(failure.problems)).not.toContain('s3cret');
});

test("a line for another Python than the folder's gets a release that runs there", async () => {
  const link = (version, python) => `<a href="fern-${version}.tar.gz" data-requires-python="${python}">x</a>`;
  const server = await serve({ '/fern/': { body: link('1.0', '>=3.6') + link('2.0', '>=3.10') } });
  const files = { 'requirements.txt': 'fern; python_version < "3.9"\n', '.python-version': '3.12\n' };
  expect((await pinned(server, files, { PIP_INDEX_URL: server.url })).versions).toEqual(['1.0']);
});
