// The files that say which images a repository builds. This module loads no parser.
import type { SourceFile } from '../model/text';
import { nameOf } from '../util/paths';

export const COMPOSE_FILES = ['*compose*.yaml', '*compose*.yml'];

export const BUILD_FILES = [...COMPOSE_FILES, '*skaffold*.yaml', '*skaffold*.yml'];

export const isYaml = (path: string): boolean => /\.ya?ml$/.test(path);

const isYamlNamed = (path: string, word: string): boolean => isYaml(path) && nameOf(path).includes(word);

export const hasBuildFileName = (path: string): boolean =>
  isYamlNamed(path, 'compose') || isYamlNamed(path, 'skaffold');

export const isCompose = ({ path, text }: SourceFile): boolean =>
  isYamlNamed(path, 'compose') && /\b(services|include)["']?[ \t]*:/.test(text);

export const isSkaffold = ({ path, text }: SourceFile): boolean =>
  text.includes('artifacts') && (isYamlNamed(path, 'skaffold') || /^apiVersion: *["']?skaffold\//m.test(text));
