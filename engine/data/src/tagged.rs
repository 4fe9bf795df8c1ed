//! A self-describing binary encoding of values.
//!
//! A value is encoded as Pig's one-byte type code and then a body that runs to the end of the
//! slice. Numbers are little-endian. Each item of a tuple, bag or map has a length prefix.

use crate::datetime::{DateTime, Zone};
use crate::types::code;
use crate::{BigDecimal, BigInt, Value};

pub fn encode(value: &Value, out: &mut Vec<u8>) {
    out.push(value.code());
    match value {
        Value::Null => {}
        Value::Boolean(flag) => out.push(u8::from(*flag)),
        Value::Int(number) => out.extend(number.to_le_bytes()),
        Value::Long(number) => out.extend(number.to_le_bytes()),
        Value::Float(number) => out.extend(number.to_le_bytes()),
        Value::Double(number) => out.extend(number.to_le_bytes()),
        Value::BigInteger(number) => out.extend(number.to_signed_bytes_le()),
        Value::BigDecimal(number) => {
            let (digits, scale) = number.as_bigint_and_scale();
            out.extend(scale.to_le_bytes());
            out.extend(digits.to_signed_bytes_le());
        }
        Value::DateTime(time) => time.encode(out),
        Value::Chararray(text) => out.extend_from_slice(text.as_bytes()),
        Value::Bytes(bytes) => out.extend_from_slice(bytes),
        Value::Tuple(fields) => encode_fields(fields, out),
        Value::Bag(rows) => {
            rows.iter().for_each(|row| write_length_prefixed(out, |out| encode_fields(row, out)))
        }
        Value::Map(entries) => {
            for (key, value) in entries {
                write_length_prefixed(out, |out| out.extend_from_slice(key.as_bytes()));
                write_length_prefixed(out, |out| encode(value, out));
            }
        }
    }
}

/// Encodes a datetime without first building a [`Value`].
#[inline]
pub fn encode_datetime(millis: i64, zone: &Zone, out: &mut Vec<u8>) {
    out.push(code::DATETIME);
    DateTime::encode_parts(millis, zone, out);
}

/// Reads what [`encode`] wrote.
pub fn decode(bytes: &[u8]) -> Value {
    try_decode(bytes).unwrap_or_default()
}

/// Decodes a datetime. Returns `None` if `bytes` encode any other value.
#[inline]
pub fn decode_datetime(bytes: &[u8]) -> Option<DateTime> {
    DateTime::decode(bytes.strip_prefix(&[code::DATETIME])?)
}

fn try_decode(bytes: &[u8]) -> Option<Value> {
    let (&tag, body) = bytes.split_first()?;
    Some(match tag {
        code::BOOLEAN => Value::Boolean(*body.first()? != 0),
        code::INT => Value::Int(i32::from_le_bytes(*body.first_chunk()?)),
        code::LONG => Value::Long(i64::from_le_bytes(*body.first_chunk()?)),
        code::FLOAT => Value::Float(f32::from_le_bytes(*body.first_chunk()?)),
        code::DOUBLE => Value::Double(f64::from_le_bytes(*body.first_chunk()?)),
        code::BIGINTEGER => Value::BigInteger(BigInt::from_signed_bytes_le(body)),
        code::BIGDECIMAL => {
            let (scale, digits) = body.split_first_chunk()?;
            let digits = BigInt::from_signed_bytes_le(digits);
            Value::BigDecimal(BigDecimal::new(digits, i64::from_le_bytes(*scale)))
        }
        code::DATETIME => Value::DateTime(DateTime::decode(body)?),
        code::CHARARRAY => Value::Chararray(String::from_utf8_lossy(body).into_owned()),
        code::BYTEARRAY => Value::Bytes(body.to_vec()),
        code::TUPLE => Value::Tuple(items(body).map(decode).collect()),
        code::BAG => Value::Bag(items(body).map(|row| items(row).map(decode).collect()).collect()),
        code::MAP => {
            let mut parts = items(body);
            let entry = || {
                let key = String::from_utf8_lossy(parts.next()?).into_owned();
                Some((key, decode(parts.next()?)))
            };
            Value::Map(std::iter::from_fn(entry).collect())
        }
        _ => return None,
    })
}

fn encode_fields(fields: &[Value], out: &mut Vec<u8>) {
    fields.iter().for_each(|field| write_length_prefixed(out, |out| encode(field, out)));
}

/// The length-prefix byte which signals that an eight-byte length follows.
const LONG_ITEM: u8 = u8::MAX;

fn write_length_prefixed(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    out.push(LONG_ITEM);
    let start = out.len();
    write(out);
    let length = out.len() - start;
    if length < usize::from(LONG_ITEM) {
        out[start - 1] = length as u8;
    } else {
        out.splice(start..start, (length as u64).to_le_bytes());
    }
}

/// Iterates over the encoded fields in the body of a tuple.
pub fn items(mut body: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = match body.split_first()? {
            (&LONG_ITEM, rest) => {
                let (length, rest) = rest.split_first_chunk()?;
                (u64::from_le_bytes(*length) as usize, rest)
            }
            (&length, rest) => (usize::from(length), rest),
        };
        let (item, rest) = rest.split_at_checked(length)?;
        body = rest;
        Some(item)
    })
}
