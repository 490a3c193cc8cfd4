/** The scripts in which no space ends a word. Korean has spaces, but joins particles to the word before them. */
const LETTER = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]`;
/** The segmenter takes quadratic time on a long text. */
const RUN = new RegExp(`${LETTER}{1,200}`, 'gu');
const BESIDE_A_LETTER = new RegExp(`(?<=${LETTER})(?=.)|(?<=.)(?=${LETTER})`, 'u');
const KOREAN_PARTICLE = /(?<=\p{sc=Hangul}{2})(?:에서|으로|[이가은는을를의에와과])$/u;

let segmenter: Intl.Segmenter | undefined;

/** The text with a space around each word of Chinese, Japanese, Korean, Thai and the like. */
export function withSpaces(text: string): string {
  return text.replace(RUN, (run) => {
    segmenter ??= new Intl.Segmenter('en', { granularity: 'word' });
    const words = Array.from(segmenter.segment(run), ({ segment }) => segment.replace(KOREAN_PARTICLE, ' $&'));
    return ` ${words.join(' ')} `;
  });
}

/** A word cut wherever `withSpaces` might put a space, which depends on the sentence around it. */
export function piecesOf(word: string): string[] {
  return word.split(BESIDE_A_LETTER);
}

/** For finding a path that such a sentence runs straight into. */
export function withoutUnspaced(text: string): string {
  return text.replace(RUN, ' ');
}
