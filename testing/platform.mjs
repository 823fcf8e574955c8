// A platform team's repository of Terraform modules, with its `origin`, for tests of `publish` and for the demo.
import { generateKeyPairSync } from 'node:crypto';
import { pathToFileURL } from 'node:url';

export const GIT_URL = 'https://git.example.test/fernlab/infra.git';
export const GIT_SOURCE = 'git.example.test/fernlab/infra';
export const LEDGER = 'pinner/releases';

/** A module with one optional variable and one output. */
export const moduleText = (name, more = '') =>
  `variable "name" {\n  type    = string\n  default = "${name}"\n}\n\noutput "id" {\n  value = var.name\n}\n${more}`;

export const gitSource = (folder, ref) => `git::${GIT_URL}//${folder}?ref=${ref}`;

export const ledgerRule = (sources = GIT_SOURCE, more = '') =>
  `[[attest]]\nsources = ["${sources}"]\nkey = "keys/cosign.pub"\nledger = "${GIT_URL}"\n${more}`;

export function keyPair(type = 'ec', options = { namedCurve: 'P-256' }) {
  const { publicKey, privateKey } = generateKeyPairSync(type, options);
  return {
    publicKey: publicKey.export({ type: 'spki', format: 'pem' }),
    privateKey: privateKey.export({ type: 'pkcs8', format: 'pem' }),
  };
}

/** Gives a scratch repository a bare `origin` on disk, which git reaches at `GIT_URL`, and commits its files. */
export class Platform {
  constructor(repo) {
    this.repo = repo;
    this.origin = repo.path('~/origin.git');
    repo.git('init', '-q', '--bare', '-b', 'main', '--template=', this.origin);
    repo.write({ '~/gitconfig': `[url "${pathToFileURL(this.origin)}"]\n\tinsteadOf = ${GIT_URL}\n` });
    /** Lets any git reach `origin`. */
    this.env = { GIT_CONFIG_GLOBAL: repo.path('~/gitconfig') };
    Object.assign(repo.env, this.env);
    repo.git('remote', 'add', 'origin', GIT_URL);
    this.commit('chore: start');
  }

  /** Commits the files, and pushes them to `origin`. */
  commit(message, files = {}) {
    this.repo.write(files);
    this.repo.git('add', '-A');
    this.repo.git('commit', '-q', '--allow-empty', '-m', message);
    this.repo.git('push', '-q', 'origin', 'HEAD:main');
    return this.repo.git('rev-parse', 'HEAD');
  }

  /** Runs git in `origin`. */
  remote(...args) {
    return this.repo.git(`--git-dir=${this.origin}`, ...args);
  }

  /** The ledger's lines, parsed. */
  ledger() {
    if (this.remote('branch', '--list', LEDGER) === '') return [];
    return this.remote('show', `${LEDGER}:releases.jsonl`).split('\n').map(JSON.parse);
  }

  /** The ledger's lines as tags, such as `modules/net/v1.0.0`. */
  released() {
    return this.ledger().map(({ module, version }) => `${module}/v${version}`);
  }

  tags() {
    return this.remote('tag').split('\n').filter(Boolean);
  }

  /** Makes an empty scratch repository a clone of one branch. */
  cloneInto(other, branch = 'main', ...flags) {
    Object.assign(other.env, this.env);
    other.git('remote', 'add', 'origin', GIT_URL);
    other.git('fetch', '-q', '--no-tags', ...flags, 'origin', branch);
    other.git('reset', '-q', '--hard', 'FETCH_HEAD');
    return other;
  }

  /** Commits to the ledger's branch by hand. `edit` gets `editor`, an empty scratch repository, as a clone of it. */
  editLedger(editor, edit) {
    edit(this.cloneInto(editor, LEDGER));
    editor.commit();
    editor.git('push', '-q', 'origin', `HEAD:${LEDGER}`);
  }
}
