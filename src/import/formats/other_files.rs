//! Files that are not read, but whose first bytes say what they are, and so what to do.

use super::Fault;
use crate::import::paths;

const UNPACK: &str = "Unpack it, or pack it as zip, tar, gzip or zstd";

/// A signature, what has it, and the advice.
const SIGNATURES: [(&[u8], &str, &str); 9] = [
    (b"version https://git-lfs", "a Git LFS pointer, and not the file itself", "Run `git lfs pull`"),
    (b"/annex/objects/", "a git-annex pointer, and not the file itself", "Run `git annex get`"),
    (b"\xfd7zXZ\0", "packed with xz", UNPACK),
    (b"BZh91AY&SY", "packed with bzip2", UNPACK),
    (b"7z\xbc\xaf\x27\x1c", "a 7-Zip archive", UNPACK),
    (b"Rar!\x1a\x07", "a RAR archive", UNPACK),
    (b"ARROW1", "an Arrow file", "Save it as Parquet or JSONL"),
    (b"\xff\xff\xff\xff", "probably an Arrow stream, as `save_to_disk` writes", "Save it as Parquet or JSONL"),
    (b"\xd0\xcf\x11\xe0", "an Office document", "Save it as CSV"),
];

pub fn refusal(bytes: &[u8]) -> Option<Fault> {
    match bytes {
        [0x80, 2..=5, ..] => return Some(Fault::Unrelated(paths::PICKLE)),
        [0x93, b'N', b'U', b'M', b'P', b'Y', ..] | [0x89, b'H', b'D', b'F', ..] => {
            return Some(Fault::Unrelated(paths::WEIGHTS));
        }
        [0x89, b'P', b'N', b'G', ..] | [0xff, 0xd8, 0xff, ..] | [b'%', b'P', b'D', b'F', ..] => {
            return Some(Fault::Unrelated(paths::PICTURE));
        }
        _ => {}
    }
    let (_, what, advice) = SIGNATURES.iter().find(|(signature, ..)| bytes.starts_with(signature))?;
    Some(Fault::Unusable(format!("its format is not recognised: it is {what}. {advice}")))
}
