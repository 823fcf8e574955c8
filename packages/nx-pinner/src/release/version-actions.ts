// Lets `nx release` version a Terraform module. No file holds the version: the git tag and the ledger do.
import { VersionActions } from 'nx/release';
import { PinnerError, publish, render } from 'pinner-core';

const UNRELEASED = '0.0.0';
const FIRST_VERSION = '1.0.0';

type Calculate = VersionActions['calculateNewVersion'];

export default class ModuleVersionActions extends VersionActions {
  validManifestFilenames = null;
  private workspaceRoot = '.';

  override init(...args: Parameters<VersionActions['init']>): Promise<void> {
    this.workspaceRoot = args[0].root;
    return super.init(...args);
  }

  /** Nx asks for this when the module has no tag yet. */
  readCurrentVersionFromSourceManifest(): Promise<{ currentVersion: string; manifestPath: string }> {
    return Promise.resolve({ currentVersion: UNRELEASED, manifestPath: this.projectGraphNode.data.root });
  }

  readCurrentVersionFromRegistry(): Promise<null> {
    return Promise.resolve(null);
  }

  /** A dry run of `publish` refuses a bump that is too small, or a wrong key, before Nx makes a commit or a tag. */
  override async calculateNewVersion(...args: Parameters<Calculate>): ReturnType<Calculate> {
    const [current, input] = args;
    const isFirst = current === UNRELEASED && ['major', 'minor', 'patch'].includes(input);
    const result = isFirst
      ? { newVersion: FIRST_VERSION, logText: `The first version of a module is ${FIRST_VERSION}` }
      : await super.calculateNewVersion(...args);
    try {
      const modules = [this.projectGraphNode.data.root];
      await publish({ path: this.workspaceRoot, modules, to: result.newVersion, dryRun: true });
      return result;
    } catch (error) {
      if (!(error instanceof PinnerError)) throw error;
      const { stderr } = await render({ problems: error.problems });
      // Nx prints the first line as a title. Without a stack, it does not offer to show one.
      throw Object.assign(new Error(`pinner cannot release ${this.projectGraphNode.name}\n${stderr}`), { stack: '' });
    }
  }

  readCurrentVersionOfDependency(): Promise<{ currentVersion: null; dependencyCollection: null }> {
    return Promise.resolve({ currentVersion: null, dependencyCollection: null });
  }

  updateProjectVersion(): Promise<string[]> {
    return Promise.resolve([]);
  }

  /** A module calls another by its path, which has no version to update. */
  updateProjectDependencies(): Promise<string[]> {
    return Promise.resolve([]);
  }
}
