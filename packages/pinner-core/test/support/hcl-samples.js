// Files on either side of the scanner's rules on structure. e2e/hcl.test.js has the real tofu confirm each verdict.

/** Each is [what is wrong, text, line of the error, part of its message]. */
export const MALFORMED = [
  ['an argument after a block', 'a {\n} b = 1\n', 2, 'expected a line break before b'],
  ['two blocks on one line', 'a {} b {}\n', 1, 'expected a line break before b'],
  ['a closing brace after an argument', 'a {\n  b = 1 }\n', 2, 'expected a line break before }'],
  ['two closing braces on one line', 'a {\n  b {\n}}\n', 3, 'expected a line break before }'],
  ['a one-line block that continues', 'a { b = 1\n}\n', 1, 'expected } after b'],
  ['a block inside a one-line block', 'a { b {} }\n', 1, 'a nested block must start on a new line'],
  ['an argument inside a call', 'a = f(\nsource = "x"\n)\n', 2, 'a ( above is closed too late'],
  ['an argument inside a list', 'a = [\nsource = "x"\n]\n', 2, 'a [ above is closed too late'],
  ['an argument inside an interpolation', 'a = "${\nsource = "x"\n}"\n', 2, 'a { above is closed too late'],
  ['a block inside an object', 'a = {\nmodule "m" {\nsource = "x"\n}\n}\n', 2, 'a { above is closed too late'],
  ['a block without labels inside an object', 'a = {\nterraform {\n}\n}\n', 2, 'a { above is closed too late'],
  ['a block after a value', 'a = terraform {\n}\n', 1, 'unexpected {'],
  ['a member without its =', 'aws = {\n  version "1"\n}\n', 2, 'a separator is missing'],
  ['a list without its comma', 'a = [\n  "x"\n  "y"\n]\n', 3, 'a separator is missing'],
  ['an unknown escape', 'source = "a\\b"\n', 1, 'not an escape sequence'],
  ['a short Unicode escape', 'source = "\\u00e"\n', 1, 'not an escape sequence'],
  ['a carriage return between tokens', 'a =\r1\n', 1, 'a carriage return without'],
  ['a carriage return in a string', 'a = "x\ry"\n', 1, 'a carriage return without'],
  ['a carriage return in a heredoc', 'a = <<E\nE\rsource = "x"\nE\n', 2, 'a carriage return without'],
];

export const WELL_FORMED = [
  'a {}',
  'a { b = 1 } # note',
  'a { /* note */ }\r\nb { c = {\r\n  d = 1\r\n} }\r\n',
  'a { # note\n  b {} // note\n  c = 1 /* note */\n}\n',
  'a = [for k, v in { b = 1 } : "x" if "y" != k]\n',
  'a = {\n  for k in ["x"] :\n  k => f(k)[0]...\n  if !k\n}\n',
  'a = [for in in in : in if if]\n',
  'a = {\n  b = 1 # note\n  "c" : 2\n  (d) = { e = 3 }\n  f = provider::g::h(1)\n}\n',
  'a = [b.0.c, b.*.c, b[*].c, 1.5e-3, b ? { c = 1 } : {}]\n',
  'a = "%{ for b, c in d ~}${ { e = 1 }.e }%{ if b }x%{ else }y%{ endif }%{ endfor }"\n',
  'a = "\\n\\r\\t\\"\\\\\\u00e9\\U0001F331"\n',
  'a = [<<E\n\\b\nE\n, 1]\n',
  '# one\rtwo\n/* \r */\n',
];

/** Valid HCL 1, as in a .terraformrc, that HCL 2 does not allow. */
export const CLI_CONFIGURATION =
  'provider_installation { direct {} }\ncredentials "a.example.test" { token = "\\x41"\n}\n';
