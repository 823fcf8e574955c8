// Debian's headless Chromium, from .tools/.
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';

/** `root` is the `usr` folder of the unpacked packages, and `home` a temporary folder. */
export function launchChromium(root, home) {
  const libraries = readdirSync(join(root, 'lib')).flatMap((name) =>
    [name, `${name}/pulseaudio`].map((each) => join(root, 'lib', each)),
  );
  const fonts = ['/usr/share/fonts', join(root, 'share/fonts')].map((folder) => `<dir>${folder}</dir>`).join('');
  const sans = '<match><edit name="family" mode="prepend" binding="strong"><string>DejaVu Sans</string></edit></match>';
  writeFileSync(join(home, 'fonts.conf'), `<fontconfig>${fonts}${sans}<cachedir>${home}/fonts</cachedir></fontconfig>`);
  return chromium.launch({
    executablePath: join(root, 'lib/chromium/chromium-headless-shell'),
    args: ['--host-resolver-rules=MAP * ~NOTFOUND'],
    env: { HOME: home, LD_LIBRARY_PATH: libraries.join(':'), FONTCONFIG_FILE: join(home, 'fonts.conf') },
  });
}
