// What needs the files of a remote module. The reader loads this folder only for an update or under `pinning.deep`.
export { inspectModule } from './inspect';
export { compareInstalledModules } from './installed';
export { reviewModule } from './review';
