// The public API. Everything here is a promise to users: docs/api.md describes it.
export { audit } from './engine/audit';
export { check, checkProjects, type ProjectReport } from './engine/check';
export {
  type DescribeOptions,
  describeProjects,
  type ProjectDescription,
  type WorkspaceDescription,
} from './engine/describe';
export { explain, type ExplainedReference, type Explanation } from './engine/explain';
export { fingerprint } from './engine/fingerprint';
export { init, type InitOptions } from './engine/init';
export type { AuditOptions, NetworkOptions, Options, PinOptions, Progress, WriteOptions } from './engine/options';
export { pin } from './engine/pin';
export { findStacks } from './engine/stacks';
export { PinnerError, type Problem } from './model/error';
export type {
  AuditReport,
  ChangeReport,
  FileChange,
  Finding,
  Report,
  ReportedReference,
  Rewrite,
  Status,
  Warning,
} from './model/report';
export { type Format, type Outcome, render, type Rendered, type RenderOptions } from './report/render';
