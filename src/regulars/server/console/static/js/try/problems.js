// Why a transcript could not be read, and what to do about it on this page.

// As base64, this just fits the service's limit on a request.
const MAX_FILE_BYTES = 2_990_000;

export const TOO_LARGE =
  "that is too large to try here, where only the first 20 conversations are read. " +
  "Paste a few of them, or save them as a smaller file";

const FIELDS = {
  speaker: "Other speakers",
  column: "Other columns",
  timezone: "Time zone",
  "date-order": "Dates",
  encoding: "Encoding",
};

/** The readers name the command's flags. Each of those has a field under Reading options. */
export function inPageWords(problem) {
  return problem
    .replace(/pass --speaker .*/, "say who each speaker is under Reading options, and press Extract")
    .replace(/pass --column .*/, "choose the columns under Reading options, and press Extract")
    .replace(/needs --column .*/, "needs its columns chosen under Reading options")
    .replace(/pass (--[a-z-]+)[^;]*/g, "set $1 under Reading options")
    .replace(/--([a-z-]+)(?: \w+=\w*)?/g, (flag, name) => (FIELDS[name] ? `“${FIELDS[name]}”` : flag));
}

/** What is plain before the file is sent. */
export function whyUnreadable({ type, size }) {
  if (/^(image|audio|video)\/|\/pdf$/.test(type)) {
    return "a picture, a recording or a PDF can’t be read. Paste the words, or upload a transcript";
  }
  return size > MAX_FILE_BYTES ? TOO_LARGE : null;
}
