// Reads the rows of one table of an SQLite file, so that a program needs no library for its tuning results.
// The format is https://www.sqlite.org/fileformat.html, with the rollback journal that ktune uses.
#include <fstream>
#include <stdexcept>

#include "runtime.h"

namespace kport {

namespace {

// The number of files in tuning-db/schema.
constexpr uint64_t NEWEST_FORMAT = 1;

struct Bytes {
    std::string_view rest;

    std::string_view take(size_t count) {
        if (count > rest.size()) throw std::out_of_range("cut short");
        return std::exchange(rest, rest.substr(count)).substr(0, count);
    }

    uint64_t number(size_t count) {
        uint64_t value = 0;
        for (unsigned char byte : take(count)) value = value << 8 | byte;
        return value;
    }

    uint64_t varint() {
        uint64_t value = 0;
        for (int index = 0; index < 8; ++index) {
            uint64_t byte = number(1);
            value = value << 7 | (byte & 127);
            if (byte < 128) return value;
        }
        return value << 8 | number(1);
    }
};

struct Pages {
    std::ifstream file;
    size_t size = 100, usable = 0;
    // A damaged file may link its pages in a circle.
    size_t reads_left = 1 << 22;

    std::string read(uint64_t number) {
        std::string page(size, 0);
        if (!reads_left-- || !file.seekg((number - 1) * size).read(page.data(), size)) throw std::out_of_range("no such page");
        return page;
    }

    std::string payload(Bytes cell) {
        size_t length = cell.varint(), most = usable - 35, least = (usable - 12) * 32 / 255 - 23;
        cell.varint();
        size_t local = length <= most ? length : least + (length - least) % (usable - 4);
        std::string whole(cell.take(local <= most ? local : least));
        for (uint64_t next = whole.size() < length ? cell.number(4) : 0; whole.size() < length;) {
            std::string page = read(next);
            Bytes overflow = {page};
            next = overflow.number(4);
            whole += overflow.take(std::min(length - whole.size(), usable - 4));
        }
        return whole;
    }

    void each_row(uint64_t number, const std::function<void(const Row &)> &visit, int depth = 0) {
        std::string page = read(number);
        Bytes header = {std::string_view(page).substr(number == 1 ? 100 : 0)};
        uint64_t kind = header.number(1), cells = (header.take(2), header.number(2));
        if ((kind != 5 && kind != 13) || depth > 20) throw std::out_of_range("not a table");
        header.take(3);
        if (kind == 5) each_row(header.number(4), visit, depth + 1);
        while (cells--) {
            Bytes cell = {std::string_view(page).substr(header.number(2))};
            if (kind == 5) each_row(cell.number(4), visit, depth + 1);
            else visit(columns(payload(cell)));
        }
    }

    static Row columns(std::string_view record) {
        Bytes types = {record};
        size_t header_bytes = types.varint();
        Bytes values = {record.substr(header_bytes)};
        Row found;
        while (record.size() - types.rest.size() < header_bytes) {
            uint64_t type = types.varint();
            found.push_back(values.take(type >= 12 ? (type - 12) / 2 : "\0\1\2\3\4\6\10\10\0\0\0\0"[type]));
        }
        return found;
    }
};

}

bool each_row(const std::string &path, std::string_view table, const std::function<void(const Row &)> &visit) try {
    Pages pages = {std::ifstream(path, std::ios::binary)};
    std::string first = pages.read(1);
    Bytes header = {first};
    if (header.take(16) != std::string_view("SQLite format 3", 16)) return false;
    pages.size = header.number(2), pages.size = pages.size == 1 ? 65536 : pages.size;
    pages.usable = pages.size - (header.take(2), header.number(1));
    if (pages.size < 512 || pages.usable < 480) return false;
    // Another program's file, or a newer format, may mean something else by its rows.
    if (first.compare(68, 4, "ktun") || Bytes{std::string_view(first).substr(60)}.number(4) > NEWEST_FORMAT) return false;
    uint64_t root = 0;
    pages.each_row(1, [&](auto &row) { root = row.at(0) == "table" && row.at(1) == table ? Bytes{row.at(3)}.number(row.at(3).size()) : root; });
    pages.each_row(root, visit);
    return true;
} catch (const std::out_of_range &) {
    return false;
}

}
