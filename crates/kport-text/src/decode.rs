//! From a file's bytes to UTF-8 with `\n`.

use encoding_rs::{Encoding, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// Takes UTF-8, -16 and -32, Shift-JIS and Latin-1, and any line ends. Other code pages garble only their own letters.
pub fn decode(bytes: &[u8]) -> String {
    let from_utf32 = from_utf32(bytes);
    let bytes = from_utf32.as_ref().map_or(bytes, String::as_bytes);
    let encoding = encoding(bytes);
    let mut text = encoding.decode_with_bom_removal(bytes).0.into_owned();
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    if encoding.is_single_byte() || encoding == SHIFT_JIS {
        // This is half a character of Big5 or GBK, and would join the next line to a `//` comment.
        let cut = |line: &'_ str| {
            Some(line.strip_suffix('\\')?.len()).filter(|&end| !line.is_char_boundary(end.saturating_sub(1)))
        };
        let lines: Vec<_> = text.split('\n').map(|line| &line[..cut(line).unwrap_or(line.len())]).collect();
        text = lines.join("\n");
    }
    text
}

/// Whether a reader of bytes could take half of a character for a backslash.
pub fn has_hidden_backslash(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_err() && bytes.windows(2).any(|pair| !pair[0].is_ascii() && pair[1] == b'\\')
}

/// encoding_rs lacks it.
fn from_utf32(bytes: &[u8]) -> Option<String> {
    let unit = match bytes {
        [0xff, 0xfe, 0, 0, ..] | [1..=127, 0, 0, 0, ..] => u32::from_le_bytes,
        [0, 0, 0xfe, 0xff, ..] | [0, 0, 0, 1..=127, ..] => u32::from_be_bytes,
        _ => return None,
    };
    let (units, []) = bytes.as_chunks() else { return None };
    units.iter().map(|&bytes| char::from_u32(unit(bytes))).collect()
}

fn encoding(bytes: &[u8]) -> &'static Encoding {
    match (Encoding::for_bom(bytes), bytes) {
        (Some((marked, _)), _) => marked,
        (_, [1..=127, 0, _, 0, ..]) => UTF_16LE,
        (_, [0, 1..=127, 0, _, ..]) => UTF_16BE,
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        _ if is_japanese(bytes) => SHIFT_JIS,
        _ => WINDOWS_1252,
    }
}

/// Much Latin-1 is valid Shift-JIS too. But it lacks the bytes that start kana and common kanji, and Windows-1252
/// uses those for punctuation that seldom stands before an accent or a backslash.
fn is_japanese(bytes: &[u8]) -> bool {
    let is_telling = |pair: &[u8]| match pair[0] {
        0x81..=0x90 => true,
        0x91..=0x9f => !pair[1].is_ascii() || pair[1] == b'\\',
        _ => false,
    };
    bytes.windows(2).any(is_telling)
        && SHIFT_JIS.decode_without_bom_handling_and_without_replacement(bytes).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_encoding_gives_the_same_text() {
        for (text, legacy) in [
            ("// größe, 90° “à” café\nint é[2];\n", WINDOWS_1252),
            ("// it’s\n", WINDOWS_1252),
            ("// 配列の表\nint a;\n", SHIFT_JIS),
            ("// 表\n#define A \\\n 1\n", SHIFT_JIS),
        ] {
            for saved in [text.to_owned(), text.replace('\n', "\r\n"), text.replace('\n', "\r")] {
                assert_eq!(decode(&legacy.encode(&saved).0), text);
                for saved in [format!("\u{feff}{saved}"), saved] {
                    assert_eq!(decode(saved.as_bytes()), text);
                    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
                        assert_eq!(decode(&saved.encode_utf16().flat_map(unit).collect::<Vec<_>>()), text);
                    }
                    for unit in [u32::to_le_bytes, u32::to_be_bytes] {
                        let bytes: Vec<_> = saved.chars().map(u32::from).flat_map(unit).collect();
                        assert_eq!(decode(&bytes), text);
                    }
                }
            }
        }
    }

    #[test]
    fn half_a_chinese_character_continues_no_line() {
        let text = decode(&encoding_rs::BIG5.encode("// 成功\n#define A \\\n1").0);
        assert_eq!(text.matches("\\\n").count(), 1, "{text}");
        assert!(text.ends_with("\n#define A \\\n1"));
    }
}
