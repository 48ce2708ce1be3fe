//! The encodings that bytes arrive in. Each step gives a bounded amount, however well the input compresses.

use std::io::Write;

use flate2::write::MultiGzDecoder;
use flate2::{Decompress, FlushDecompress, Status};

use super::zstd::Zstd;
use crate::import::text::Transcoder;

const STEP_BYTES: usize = 64 << 10;
const MIN_STEP_BYTES: usize = 4 << 10;

pub enum Codec {
    Stored,
    Gzip(Box<MultiGzDecoder<Vec<u8>>>),
    Deflate { inflater: Box<Decompress>, is_finished: bool },
    Zstd(Box<Zstd>),
    Utf16(Transcoder),
}

impl Codec {
    pub fn for_magic(magic: &[u8]) -> Option<Self> {
        Some(match magic {
            [0x1f, 0x8b, 8, ..] => Self::Gzip(Box::new(MultiGzDecoder::new(Vec::new()))),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd(Box::default()),
            _ => Self::Utf16(Transcoder::for_file(magic)?),
        })
    }

    pub fn for_zip_method(method: u16) -> Option<Self> {
        Some(match method {
            0 => Self::Stored,
            8 => Self::Deflate { inflater: Box::new(Decompress::new(false)), is_finished: false },
            93 => Self::Zstd(Box::default()),
            _ => return None,
        })
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Stored | Self::Deflate { .. } => "zip",
            Self::Gzip(_) => "gzip",
            Self::Zstd(_) => "zstd",
            Self::Utf16(_) => "UTF-16",
        }
    }

    /// Decodes some of `input` onto `out`, and returns how much it took; `None` when the data is damaged.
    /// Taking nothing and giving nothing asks for more input.
    pub fn step(&mut self, input: &[u8], out: &mut Vec<u8>) -> Option<usize> {
        match self {
            Self::Stored => {
                out.extend_from_slice(input);
                Some(input.len())
            }
            Self::Gzip(_) if input.is_empty() => Some(0),
            Self::Gzip(decoder) => {
                let taken = decoder.write(input).ok().filter(|&taken| taken > 0);
                out.append(decoder.get_mut());
                taken
            }
            Self::Deflate { is_finished: true, .. } => Some(input.len()),
            Self::Deflate { inflater, is_finished } => {
                let before = inflater.total_in();
                // The room is zeroed first, so a small entry is not given a whole step's.
                let mut piece = Vec::with_capacity((input.len() * 4).clamp(MIN_STEP_BYTES, STEP_BYTES));
                let status = inflater.decompress_vec(input, &mut piece, FlushDecompress::None);
                out.append(&mut piece);
                *is_finished = status.ok()? == Status::StreamEnd;
                Some((inflater.total_in() - before) as usize)
            }
            Self::Zstd(zstd) => zstd.step(input, out),
            Self::Utf16(transcoder) => {
                transcoder.decode(input, out, false);
                Some(input.len())
            }
        }
    }

    /// Gives what is still held back, and says whether the data ended where it should.
    pub fn finish(&mut self, out: &mut Vec<u8>) -> bool {
        match self {
            Self::Gzip(decoder) => {
                let is_whole = decoder.try_finish().is_ok();
                out.append(decoder.get_mut());
                is_whole
            }
            Self::Deflate { is_finished, .. } => *is_finished,
            Self::Zstd(zstd) => zstd.finish(out),
            Self::Utf16(transcoder) => {
                transcoder.decode(&[], out, true);
                true
            }
            Self::Stored => true,
        }
    }
}
