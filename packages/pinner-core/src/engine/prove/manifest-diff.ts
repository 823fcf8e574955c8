// Finds the fields in which two renderings of Kubernetes manifests differ. It knows nothing about pins.
import { unlessBroken } from '../../model/error';
import { parseYaml, type YamlNode } from '../../syntax/yaml';
import { findDocumentSpans } from '../../syntax/yaml/documents';
import { unique } from '../../util/collections';

export type Key = string | number;

/** A field that differs. Its value is undefined where the field is absent. */
export interface Difference {
  /** The object's position in the old output. Its name cannot identify it, since that may be random. */
  readonly index: number;
  /** Such as `Deployment/web`. */
  readonly object: string;
  readonly keys: readonly Key[];
  readonly before?: string;
  readonly after?: string;
  /** The map or list that has the field afterwards. */
  readonly parent?: YamlNode;
  /** Whether the field is in a file that a manifest holds as text, such as the values file of a ConfigMap. */
  readonly isEmbedded: boolean;
  readonly isSecret: boolean;
}

type Position = Omit<Difference, 'before' | 'after'>;

function tryParse(text: string | undefined): YamlNode[] | undefined {
  return unlessBroken(() => (text === undefined ? undefined : parseYaml({ path: '', text })));
}

const isCollection = (node: YamlNode | undefined): boolean => !!node && (node.isMap || node.items.length > 0);

const listChildren = (node: YamlNode | undefined): Map<Key, YamlNode> =>
  new Map<Key, YamlNode>(
    node?.isMap ? node.entries.map(({ key, value }) => [key.value, value]) : node?.items.entries(),
  );

function readText(node: YamlNode | undefined, { isSecret, isEmbedded, keys }: Position): string | undefined {
  const text = isCollection(node) ? '(a list or a map)' : node?.scalar?.value;
  const isEncoded = isSecret && !isEmbedded && keys[0] === 'data';
  return text !== undefined && isEncoded ? Buffer.from(text, 'base64').toString() : text;
}

/** `outer` has the nodes around this one, since an alias can lead back to one of them. */
function diffNodes(
  before: YamlNode | undefined,
  after: YamlNode | undefined,
  position: Position,
  outer: readonly (YamlNode | undefined)[] = [],
): Difference[] {
  if ([before, after].some((node) => node && outer.includes(node))) return [];
  if ([before, after].some(isCollection) && [before, after].every((node) => !node?.scalar?.value)) {
    const [old, now] = [listChildren(before), listChildren(after)];
    return unique([...old.keys(), ...now.keys()]).flatMap((key) =>
      diffNodes(old.get(key), now.get(key), { ...position, keys: [...position.keys, key], parent: after }, [
        ...outer,
        before,
        after,
      ]),
    );
  }
  const [old, now] = [readText(before, position), readText(after, position)];
  return old === now ? [] : [{ ...position, before: old, after: now }];
}

/** The differences inside a field whose old and new texts are both YAML or JSON. Undefined for any other field. */
export function diffEmbeddedFile({ before, after, ...position }: Difference): Difference[] | undefined {
  const [old, now] = [tryParse(before), tryParse(after)];
  if (!old || old.length !== now?.length || ![...old, ...now].every(isCollection)) return undefined;
  return old.flatMap((root, index) => diffNodes(root, now[index], { ...position, isEmbedded: true }));
}

function diffDocuments(index: number, before: string | undefined, after: string | undefined): Difference[] {
  const [old, now] = [tryParse(before), tryParse(after)];
  const root = old?.[0] ?? now?.[0];
  const kind = root?.text('kind');
  const object = kind === undefined ? `document ${index + 1}` : `${kind}/${root?.text('metadata', 'name') ?? ''}`;
  // A document that cannot be read may be a Secret.
  const position = { index, object, keys: [], isEmbedded: false, isSecret: kind === 'Secret' || !root };
  return old && now ? diffNodes(old[0], now[0], position) : [{ ...position, before, after }];
}

/** An object's kind, namespace and name, without the hash that kustomize adds to a generated name. */
function identify(text: string): string {
  const [root] = tryParse(text) ?? [];
  const name = root?.text('metadata', 'name')?.replace(/-[2456789bcdfghkmt]{10}$/, '');
  return [root?.text('kind'), root?.text('metadata', 'namespace'), name].join(' ');
}

/** Pairs the documents by name, since kustomize sorts by a name with its hash. Those that are left pair in order. */
function diffInPairs(old: readonly string[], now: readonly string[]): Difference[] {
  const changed = [...old.entries()].filter(([index, text]) => text !== now[index]);
  const unpaired = changed.map(([index]) => now[index] ?? '').map((text) => ({ text, id: identify(text) }));
  const partners = changed.map(([, text]) => {
    const id = identify(text);
    const at = unpaired.findIndex((each) => each.id === id);
    return at < 0 ? undefined : unpaired.splice(at, 1)[0];
  });
  return changed.flatMap(([index, text], at) => diffDocuments(index, text, (partners[at] ?? unpaired.shift())?.text));
}

export function diffManifests(before: string, after: string): Difference[] {
  const [old = [], now = []] = [before, after].map((text) =>
    findDocumentSpans(text).map(({ start, end }) => text.slice(start, end)),
  );
  if (old.length === now.length) return diffInPairs(old, now);
  const position = { index: -1, object: 'the number of objects', keys: [], isEmbedded: false, isSecret: false };
  return [{ ...position, before: String(old.length), after: String(now.length) }];
}

/** Equal for the same field in two comparisons. */
export const fieldKey = ({ index, keys }: Difference): string => JSON.stringify([index, keys]);
