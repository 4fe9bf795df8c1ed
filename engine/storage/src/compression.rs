//! The codecs that a file's extension calls for.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use pigbook_data::Result;
use serde::{Deserialize, Serialize};

use crate::InputFile;
use crate::files::{Source, disk};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Codec {
    #[default]
    None,
    Gzip,
    Bzip2,
    Zstd,
    /// Hadoop's default codec.
    Deflate,
}

impl Codec {
    pub fn of(path: &Path) -> Self {
        match extension(path).as_str() {
            "gz" => Self::Gzip,
            "bz2" | "bz" => Self::Bzip2,
            "zst" => Self::Zstd,
            "deflate" => Self::Deflate,
            _ => Self::None,
        }
    }

    pub fn suffix(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Gzip => ".gz",
            Self::Bzip2 => ".bz2",
            Self::Zstd => ".zst",
            Self::Deflate => ".deflate",
        }
    }

    pub fn reader(self, packed: impl Read + Send + 'static) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::None => Box::new(packed),
            Self::Gzip => Box::new(flate2::read::MultiGzDecoder::new(packed)),
            Self::Bzip2 => Box::new(bzip2::read::MultiBzDecoder::new(packed)),
            Self::Zstd => Box::new(zstd::Decoder::new(packed)?),
            Self::Deflate => Box::new(flate2::read::ZlibDecoder::new(packed)),
        })
    }

    /// The codec for what is stored at `path`. Deflate is only read, as its streams cannot be
    /// joined end to end.
    pub fn for_output(path: &Path) -> Self {
        Some(Self::of(path)).filter(|codec| *codec != Self::Deflate).unwrap_or_default()
    }

    pub fn writer(self, file: File) -> io::Result<Encoder> {
        Ok(match self {
            Self::None | Self::Deflate => Encoder::None(file),
            Self::Gzip => Encoder::Gzip(flate2::write::GzEncoder::new(file, Default::default())),
            Self::Bzip2 => Encoder::Bzip2(bzip2::write::BzEncoder::new(file, Default::default())),
            Self::Zstd => {
                let mut encoder = zstd::Encoder::new(file, 0)?;
                encoder.include_checksum(true)?;
                Encoder::Zstd(encoder)
            }
        })
    }
}

/// The extension in lower case, or none.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

pub enum Encoder {
    None(File),
    Gzip(flate2::write::GzEncoder<File>),
    Bzip2(bzip2::write::BzEncoder<File>),
    Zstd(zstd::Encoder<'static, File>),
}

impl Encoder {
    pub fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::None(file) => file.write_all(bytes),
            Self::Gzip(encoder) => encoder.write_all(bytes),
            Self::Bzip2(encoder) => encoder.write_all(bytes),
            Self::Zstd(encoder) => encoder.write_all(bytes),
        }
    }

    pub fn finish(self) -> io::Result<File> {
        match self {
            Self::None(file) => Ok(file),
            Self::Gzip(encoder) => encoder.finish(),
            Self::Bzip2(encoder) => encoder.finish(),
            Self::Zstd(encoder) => encoder.finish(),
        }
    }
}

/// The bytes of a whole file, unpacked, and a meter of how much of the file they have taken.
pub fn unpack(file: &InputFile) -> Result<(Box<dyn Read + Send>, Meter)> {
    let meter = Meter::default();
    // An empty file is no archive, but tools leave them for empty parts.
    let codec = if file.bytes == 0 { Codec::None } else { Codec::of(&file.path) };
    let reader = codec.reader(Metered(file.open()?, meter.clone()));
    Ok((reader.map_err(|error| read_failure(file, &error))?, meter))
}

/// Up to `most` bytes from the start of a file, unpacked.
pub fn unpack_start(file: &InputFile, most: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = unpack(file)?.0.take(most).read_to_end(&mut bytes);
    read.map(|_| bytes).map_err(|error| read_failure(file, &error))
}

pub fn read_failure(file: &InputFile, error: &io::Error) -> pigbook_data::Error {
    if let Some(outage) = file.outage() {
        return outage;
    }
    let failure = file.unreadable(disk::cause(error));
    match Codec::of(&file.path) {
        Codec::None => failure,
        _ => failure.hint("the archive is cut short or damaged, or is not what its extension says"),
    }
}

#[derive(Clone, Debug, Default)]
pub struct Meter(Arc<AtomicU64>);

impl Meter {
    /// The bytes that were read since the last call.
    pub fn take(&self) -> u64 {
        self.0.swap(0, Ordering::Relaxed)
    }
}

struct Metered(Box<dyn Source>, Meter);

impl Read for Metered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.0.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}
