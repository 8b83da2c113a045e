//! Reads the host's layouts from the DWARF information in its object file.
//!
//! The host code's rewrite declares a marker variable for each kernel and each device variable. A marker's name ends
//! in an index, and its type points to the kernel's signature or to the variable's type.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use gimli::{AttributeValue, Reader as _, UnitOffset, constants as dw};
use kport_translate::crossing::{Form, MemberLayout, TypeIndex, TypeLayout};
use object::{Object, ObjectSection, RelocationMap};

pub const KERNEL_MARK: &str = "__kport_signature_";
pub const VARIABLE_MARK: &str = "__kport_variable_";

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Reader<'a> = gimli::RelocateReader<gimli::EndianSlice<'a, gimli::LittleEndian>, Relocations<'a>>;
type Entry<'a> = gimli::DebuggingInformationEntry<Reader<'a>>;

#[derive(Default)]
pub struct HostLayouts {
    pub types: Vec<TypeLayout>,
    /// The parameters of each instance, with its kernel's index.
    pub kernels: Vec<(usize, Vec<TypeIndex>)>,
    pub variables: Vec<(usize, TypeIndex)>,
    /// The classes that were asked for, if host code uses them.
    pub classes: HashMap<String, TypeIndex>,
}

/// In an object file, references between sections are still relocations.
#[derive(Clone, Copy, Debug)]
struct Relocations<'a>(&'a RelocationMap);

impl gimli::Relocate for Relocations<'_> {
    fn relocate_address(&self, offset: usize, value: u64) -> gimli::Result<u64> {
        Ok(self.0.relocate(offset as u64, value))
    }

    fn relocate_offset(&self, offset: usize, value: usize) -> gimli::Result<usize> {
        Ok(self.0.relocate(offset as u64, value as u64) as usize)
    }
}

/// `classes` are qualified names.
pub fn read(object: &[u8], classes: &HashSet<&str>) -> Result<HostLayouts> {
    let file = object::File::parse(object)?;
    let sections = gimli::DwarfSections::load(|id| -> Result<(Cow<[u8]>, RelocationMap)> {
        let Some(section) = file.section_by_name(id.name()) else { return Ok(Default::default()) };
        let mut relocations = RelocationMap::default();
        // The kinds that the map lacks are addresses, as of thread-local variables, and no layout needs those.
        section.relocations().for_each(|(offset, relocation)| _ = relocations.add(&file, offset, relocation));
        Ok((section.uncompressed_data()?, relocations))
    })?;
    let dwarf = sections.borrow(|(bytes, relocations)| {
        Reader::new(gimli::EndianSlice::new(bytes, gimli::LittleEndian), Relocations(relocations))
    });
    let unit = dwarf.unit(dwarf.units().next()?.ok_or("it has no debugging information")?)?;
    let mut types =
        Types { unit: unit.unit_ref(&dwarf), found: HostLayouts::default(), indices: HashMap::new() };
    types.find_marks(classes)?;
    Ok(types.found)
}

struct Types<'a> {
    unit: gimli::UnitRef<'a, Reader<'a>>,
    found: HostLayouts,
    indices: HashMap<Option<UnitOffset>, TypeIndex>,
}

fn is_class(entry: &Entry) -> bool {
    matches!(entry.tag(), dw::DW_TAG_structure_type | dw::DW_TAG_class_type | dw::DW_TAG_union_type)
}

fn number(entry: &Entry, name: dw::DwAt) -> Option<u64> {
    entry.attr_value(name)?.udata_value()
}

impl<'a> Types<'a> {
    fn find_marks(&mut self, classes: &HashSet<&str>) -> Result<()> {
        // For each enclosing entry, the start of its members' qualified names. A function's have none.
        let (mut scopes, mut entries) = (Vec::<Option<String>>::new(), self.unit.unit.entries());
        while let Some(entry) = entries.next_dfs()? {
            scopes.truncate(entry.depth() as usize);
            let is_scope = !classes.is_empty() && (is_class(entry) || entry.tag() == dw::DW_TAG_namespace);
            let name = if is_scope || entry.tag() == dw::DW_TAG_variable {
                self.name(entry)?
            } else {
                String::new()
            };
            let index_after = |mark| name.strip_prefix(mark)?.parse::<usize>().ok();
            if let Some(kernel) = index_after(KERNEL_MARK) {
                let mut parameters = Vec::new();
                for parameter in self.children(&self.marked_type(entry)?)? {
                    parameters.push(self.type_of(&parameter)?);
                }
                self.found.kernels.push((kernel, parameters));
            } else if let Some(variable) = index_after(VARIABLE_MARK) {
                let ty = self.index_of(Some(self.marked_type(entry)?))?;
                self.found.variables.push((variable, ty));
            }
            let qualified = scopes
                .last()
                .and_then(Option::as_ref)
                .filter(|_| is_scope)
                .map(|outer| outer.clone() + &name);
            let is_wanted = |name: &&String| is_class(entry) && classes.contains(name.as_str());
            if let Some(name) = qualified.as_ref().filter(is_wanted) {
                let ty = self.index_of(Some(entry.clone()))?;
                self.found.classes.insert(name.clone(), ty);
            }
            scopes.push(match qualified {
                _ if scopes.is_empty() => Some(String::new()),
                Some(qualified) if !name.is_empty() => Some(qualified + "::"),
                unnamed => unnamed,
            });
        }
        Ok(())
    }

    fn name(&self, entry: &Entry<'a>) -> Result<String> {
        let Some(name) = entry.attr_value(dw::DW_AT_name) else { return Ok(String::new()) };
        Ok(self.unit.attr_string(name)?.to_string_lossy()?.into_owned())
    }

    fn children(&self, parent: &Entry<'a>) -> Result<Vec<Entry<'a>>> {
        let mut tree = self.unit.entries_tree(Some(parent.offset()))?;
        let (mut nodes, mut children) = (tree.root()?.children(), Vec::new());
        while let Some(node) = nodes.next()? {
            children.push(node.entry().clone());
        }
        Ok(children)
    }

    /// The type that an entry names, without its typedefs and qualifiers. `None` is `void`.
    fn plain_type(&self, entry: &Entry<'a>) -> Result<Option<Entry<'a>>> {
        let Some(AttributeValue::UnitRef(offset)) = entry.attr_value(dw::DW_AT_type) else { return Ok(None) };
        let ty = self.unit.entry(offset)?;
        match ty.tag() {
            dw::DW_TAG_typedef
            | dw::DW_TAG_const_type
            | dw::DW_TAG_volatile_type
            | dw::DW_TAG_restrict_type => self.plain_type(&ty),
            _ => Ok(Some(ty)),
        }
    }

    fn marked_type(&self, marker: &Entry<'a>) -> Result<Entry<'a>> {
        let pointee = self.plain_type(marker)?.map(|pointer| self.plain_type(&pointer)).transpose()?;
        Ok(pointee.flatten().ok_or("a marker has no type")?)
    }

    fn type_of(&mut self, entry: &Entry<'a>) -> Result<TypeIndex> {
        self.index_of(self.plain_type(entry)?)
    }

    fn index_of(&mut self, ty: Option<Entry<'a>>) -> Result<TypeIndex> {
        let (key, index) = (ty.as_ref().map(Entry::offset), self.found.types.len());
        if let Some(&known) = self.indices.get(&key) {
            return Ok(known);
        }
        // The index comes first, since a class may point to itself.
        self.indices.insert(key, index);
        let Some(ty) = ty else {
            self.found.types.push(TypeLayout::default());
            return Ok(index);
        };
        let size = number(&ty, dw::DW_AT_byte_size);
        self.found.types.push(TypeLayout { name: self.name(&ty)?, size, form: Form::Opaque });
        let is_float =
            matches!(ty.attr_value(dw::DW_AT_encoding), Some(AttributeValue::Encoding(dw::DW_ATE_float)));
        let (form, size) = match ty.tag() {
            dw::DW_TAG_base_type if is_float => (Form::Float, size),
            dw::DW_TAG_base_type | dw::DW_TAG_enumeration_type => (Form::Integer, size),
            dw::DW_TAG_pointer_type | dw::DW_TAG_reference_type | dw::DW_TAG_rvalue_reference_type => {
                (Form::Pointer(self.type_of(&ty)?), Some(self.unit.encoding().address_size.into()))
            }
            dw::DW_TAG_array_type => self.array(&ty)?,
            _ if is_class(&ty) => (Form::Record(self.members(&ty, 0)?), size),
            _ => (Form::Opaque, size),
        };
        (self.found.types[index].form, self.found.types[index].size) = (form, size);
        Ok(index)
    }

    /// One entry has all of an array's dimensions, so the inner ones become types of their own here.
    fn array(&mut self, array: &Entry<'a>) -> Result<(Form, Option<u64>)> {
        let mut inner = self.type_of(array)?;
        let mut outermost = (Form::Opaque, None);
        for dimension in self.children(array)?.iter().rev() {
            let from_bound = || number(dimension, dw::DW_AT_upper_bound)?.checked_add(1);
            let length = number(dimension, dw::DW_AT_count).or_else(from_bound);
            let size =
                length.zip(self.found.types[inner].size).map(|(length, size)| length.saturating_mul(size));
            outermost = (Form::Array(inner), size);
            self.found.types.push(TypeLayout { name: String::new(), size, form: Form::Array(inner) });
            inner = self.found.types.len() - 1;
        }
        Ok(outermost)
    }

    fn members(&mut self, class: &Entry<'a>, start: u64) -> Result<Vec<MemberLayout>> {
        let mut layouts = Vec::new();
        for member in self.children(class)? {
            let is_static = member.attr_value(dw::DW_AT_declaration).is_some();
            if is_static || !matches!(member.tag(), dw::DW_TAG_member | dw::DW_TAG_inheritance) {
                continue;
            }
            let (name, bits) = (self.name(&member)?, number(&member, dw::DW_AT_bit_size));
            // Before DWARF 5, a bit-field's offset counts from the most significant bit of its integer.
            let within_integer = || {
                let from_top = member.attr_value(dw::DW_AT_bit_offset)?;
                let from_top = from_top.udata_value().or_else(|| Some(from_top.sdata_value()? as u64))?;
                Some((8 * number(&member, dw::DW_AT_byte_size)?).wrapping_sub(from_top).wrapping_sub(bits?))
            };
            let bit_offset = start
                + 8 * number(&member, dw::DW_AT_data_member_location).unwrap_or(0)
                + number(&member, dw::DW_AT_data_bit_offset).or_else(within_integer).unwrap_or(0);
            match self.plain_type(&member)?.filter(|ty| name.is_empty() && is_class(ty)) {
                Some(part) => layouts.extend(self.members(&part, bit_offset)?),
                None => layouts.push(MemberLayout { name, bit_offset, bits, ty: self.type_of(&member)? }),
            }
        }
        Ok(layouts)
    }
}
