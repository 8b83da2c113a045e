//! From a file's bytes to text whose lines end in `\n`.

/// The way out of every error about text that cannot be read.
pub const SAVE_AS_UTF8: &str = "save the file as UTF-8";

/// Stands for the last byte of a character in another code page, where that byte is a backslash's.
pub const FALSE_BACKSLASH: char = '\u{ff3c}';

/// Reads UTF-8, or UTF-16 with a byte order mark. Other bytes are harmless in a comment; anywhere else
/// the reader finds them with [`is_unreadable`] and refuses the file.
pub fn decode(bytes: &[u8]) -> String {
    plain_line_ends(&encoding_rs::UTF_8.decode(bytes).0)
}

/// Whether part of the text was not UTF-8. Wide characters without a byte order mark show as NULs.
pub fn is_unreadable(text: &str) -> bool {
    text.contains([char::REPLACEMENT_CHARACTER, '\0'])
}

/// Makes every line end in `\n`. In Shift-JIS, Big5 and GBK a character can end in a backslash's byte,
/// which must not join the next line to a `//` comment.
fn plain_line_ends(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut plain = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        match line.trim_end().strip_suffix('\\') {
            Some(start) if start.ends_with(|last: char| !last.is_ascii()) && is_unreadable(start) => {
                plain.extend([start, &FALSE_BACKSLASH.to_string(), "\n"]);
            }
            _ => plain += line,
        }
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_and_line_ends_change_nothing() {
        let text = "// größe, 配列の表\\\n#define A \\\n 1\n";
        for saved in [text.to_owned(), text.replace('\n', "\r\n"), text.replace('\n', "\r")] {
            let marked = format!("\u{feff}{saved}");
            assert_eq!((decode(saved.as_bytes()), decode(marked.as_bytes())), (text.into(), text.into()));
            for unit in [u16::to_le_bytes, u16::to_be_bytes] {
                assert_eq!(decode(&marked.encode_utf16().flat_map(unit).collect::<Vec<_>>()), text);
            }
        }
    }

    #[test]
    fn a_stray_byte_leaves_the_rest_of_the_file_as_it_is() {
        let text = decode(&[b"// caf\xe9\n", "\"größe\"".as_bytes()].concat());
        assert!(text.ends_with("\n\"größe\"") && is_unreadable(&text), "{text}");
    }

    #[test]
    fn half_a_character_continues_no_line() {
        for (comment, code_page) in [("成功", encoding_rs::BIG5), ("配列の表", encoding_rs::SHIFT_JIS)]
        {
            let text = decode(&code_page.encode(&format!("// {comment}\r\n#define A \\\r\n1")).0);
            assert_eq!(text.matches("\\\n").count(), 1, "{text}");
            assert!(text.ends_with("\n#define A \\\n1"));
        }
    }
}
