// A stack passes `values` to its units, and a catalog's unit commonly takes its module's ref from one of them.
import { skip, type SkippedReference } from '../../../model/reference';
import { findAttribute } from '../../../syntax/hcl/tree';
import { isCommit } from '../../../targets/git-address';
import { readParameter } from '../address';
import { rawText } from '../constraint';
import { attributeSpan } from '../extract';
import type { UnitSource } from './unit';
import { getMember, toText } from './values';

/** Such as `version`, `ref` or `vpc_module_version`, and not `engine_version`. */
const VERSION_KEY =
  /^(?:version|ref|source)$|(?:^|[_-])(?:modules?|catalog|source|git|unit|stack)[_-]?(?:version|ref|tag|branch|source)$|[_-]ref$/i;

const REASON =
  'the unit that takes this value is not in the workspace, so pinner cannot tell which repository it selects from; ' +
  'write a commit';

/** For a `unit` or `stack` block whose own file pinner cannot read. */
export function listVersionValues({ config, call: { name, file, block } }: UnitSource): SkippedReference[] {
  const attribute = findAttribute(block.attributes, 'values');
  if (!attribute) return [];
  const values = config.evaluate(attribute);
  const members = attribute.value.members();
  // Of values that cannot be evaluated, the keys that are written out still count.
  const keys =
    values.kind === 'object'
      ? [...values.members.keys()]
      : [...rawText(file, attribute.value).matchAll(/([\w-]+)"?\s*[=:](?!=)/g)].map(([, key = '']) => key);
  return [...new Set(keys)]
    .filter((key) => VERSION_KEY.test(key))
    .map((key) => {
      const member = findAttribute(members, key) ?? attribute;
      const text = toText(getMember(values, key));
      const base = {
        name: `${name}.${key}`,
        path: file.path,
        span: attributeSpan(member),
        written: text ?? (member === attribute ? '' : rawText(file, member.value)),
        aliases: [name],
        ignoreCommentOffsets: [block.start, attribute.start],
      };
      return isCommit(text) || isCommit(readParameter(text ?? '', 'ref'))
        ? skip(base, 'allowed', 'it is a commit')
        : skip({ ...base, source: { kind: 'modules', names: [] } }, 'unpinnable', REASON);
    });
}
