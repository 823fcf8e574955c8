// The public API. Everything here is a promise to users: docs/api.md describes it.
export { audit } from './commands/audit';
export { check, checkProjects, type ProjectReport } from './commands/check';
export {
  type DescribeOptions,
  describeProjects,
  type ProjectDescription,
  type WorkspaceDescription,
} from './task-runners/describe-projects';
export { explain, type ExplainedReference, type Explanation } from './commands/explain';
export { fingerprint } from './task-runners/fingerprint';
export { init, type InitOptions } from './commands/init';
export type {
  AuditOptions,
  CheckOptions,
  NetworkOptions,
  Options,
  PinOptions,
  Progress,
  PublishOptions,
  WriteOptions,
} from './model/options';
export { pin } from './commands/pin';
export { publish } from './commands/publish/lazy';
export { findStacks } from './task-runners/find-stacks';
export { PinnerError, type Problem } from './model/error';
export type {
  AuditReport,
  ChangeReport,
  FileChange,
  Finding,
  PublishedRelease,
  PublishReport,
  Report,
  ReportedReference,
  Rewrite,
  Status,
  Warning,
} from './model/report';
export { type Format, type Outcome, render, type Rendered, type RenderOptions } from './report/render';
