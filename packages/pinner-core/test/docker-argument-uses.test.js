// Which uses of an ARG keep its image from being pinned.
import { readDockerfile } from '../src/ecosystems/docker/dockerfile';

function stateOf(rest) {
  const text = `ARG BASE=redis:7\nFROM $BASE AS first\n${rest}\n`;
  return readDockerfile({ path: 'Dockerfile', text }).references.find(({ name }) => name === 'redis').state;
}

test.each([
  ...['##*:', '#redis:', '%%:*', '%:*', '/:/-', '//:/-', ':6', ':0:5', ': -1', '^^'].flatMap((operator) => [
    `RUN echo "\${BASE${operator}}"`,
    `ENV PART=\${BASE${operator}}`,
  ]),
  'RUN echo ${#BASE}',
  'LABEL version="${BASE##*:}"',
  'LABEL variant=${BASE}-slim',
  'LABEL variant=${BASE:-x}-slim',
  'ENV TAG=${OTHER:-${BASE##*:}}',
  'RUN echo $BASE | cut -d: -f2',
  'RUN TAG=$(echo $BASE) && make',
  'RUN if [ "$BASE" = redis:7 ]; then make; fi',
  'RUN true && \\\n  case "$BASE" in *:7) make ;; esac',
  'RUN ["sh", "-c", "test $BASE = redis:7"]',
  'RUN ./install.sh "$BASE"',
  'RUN echo $BASE > /base && cut -d: -f2 /base',
  'RUN printenv BASE | grep :7',
  'RUN python -c \'import os; print(os.environ["BASE"])\'',
  'RUN <<EOT\nset -e\necho ${BASE##*:}\nEOT',
  'COPY <<EOT /run.sh\necho ${BASE##*:}\nEOT',
  'COPY config/$BASE /etc/app',
  'WORKDIR /opt/$BASE',
  'ENV COPY=$BASE\nCMD echo ${COPY##*:}',
  'ENV COPY $BASE\nFROM first\nRUN echo ${COPY##*:}',
  'ARG COPY=$BASE\nRUN echo ${COPY##*:}',
  'FROM first\nRUN echo ${BASE##*:}',
])('declines the image for %j', (use) => {
  expect(stateOf(`ARG BASE\n${use}`)).toBe('unpinnable');
});

test.each([
  'ARG BASE\nLABEL org.opencontainers.image.base.name="${BASE}"',
  'ARG BASE\nLABEL description="Built on $BASE."',
  'ARG BASE\nENV BASE_IMAGE=${BASE:-unknown}',
  'ARG BASE\nRUN echo "building on $BASE" && make | tee log',
  'ARG BASE\nRUN echo $BASE > /etc/base-image',
  'ARG BASE BASE_URL\nRUN echo ${BASE_URL##*/}',
  'ARG BASE\nFROM scratch\nRUN echo ${BASE##*:}',
  'RUN BASE=a:b; echo ${BASE##*:}',
])('pins the image for %j', (use) => {
  expect(stateOf(use)).toBe('pinnable');
});
