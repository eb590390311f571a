//! Appends one numbered field to a protobuf message.

fn varint(mut number: u64, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

fn tag(field: u32, wire_type: u64, out: &mut Vec<u8>) {
    varint(u64::from(field) << 3 | wire_type, out);
}

pub fn integer(field: u32, number: i64, out: &mut Vec<u8>) {
    tag(field, 0, out);
    varint(number.cast_unsigned(), out);
}

pub fn double(field: u32, number: f64, out: &mut Vec<u8>) {
    tag(field, 1, out);
    out.extend(number.to_le_bytes());
}

/// The start of a field whose content follows.
pub fn announce(field: u32, length: usize, out: &mut Vec<u8>) {
    tag(field, 2, out);
    varint(length as u64, out);
}

pub fn bytes(field: u32, content: &[u8], out: &mut Vec<u8>) {
    announce(field, content.len(), out);
    out.extend_from_slice(content);
}

/// A message whose fields `write` appends.
pub fn nested(field: u32, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    tag(field, 2, out);
    let start = out.len();
    write(out);
    // The length goes before the content, but is known only now.
    let end = out.len();
    varint((end - start) as u64, out);
    let length_bytes = out.len() - end;
    out[start..].rotate_right(length_bytes);
}
