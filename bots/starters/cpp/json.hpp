// Reads the arena's messages, as C++ has no JSON of its own.
//
//     value["key"], value[0]                    a part; null if there is none
//     for (const Json& item : value)            the items of a list, or the values of an object
//     value.size(), value.keys(), value.is_null()
//     value.text(), .integer(), .number(), .boolean()    throw if the value is of another kind
//     std::cerr << value                        prints it
#pragma once

#include <cstring>
#include <ostream>
#include <stdexcept>
#include <string>
#include <vector>

class Json {
public:
    static Json parse(const std::string& line) {
        const char* at = line.c_str();
        return read(at);
    }

    const Json& operator[](const std::string& key) const {
        for (std::size_t place = 0; place < keys_.size(); ++place) {
            if (keys_[place] == key) return items_[place];
        }
        return null();
    }
    const Json& operator[](std::size_t place) const { return place < size() ? items_[place] : null(); }
    std::vector<Json>::const_iterator begin() const { return items_.begin(); }
    std::vector<Json>::const_iterator end() const { return items_.end(); }
    std::size_t size() const { return items_.size(); }
    const std::vector<std::string>& keys() const { return keys_; }

    bool is_null() const { return source_ == "null"; }
    const std::string& text() const { return starting("\"", "text").text_; }
    double number() const { return std::stod(starting("-0123456789", "a number").source_); }
    long long integer() const { return static_cast<long long>(number()); }
    bool boolean() const { return starting("tf", "true or false").source_ == "true"; }

    friend std::ostream& operator<<(std::ostream& out, const Json& value) { return out << value.source_; }

private:
    std::string source_ = "null";  // as it was sent; its first character tells its kind
    std::string text_;
    std::vector<std::string> keys_;
    std::vector<Json> items_;

    static const Json& null() {
        static const Json value;
        return value;
    }

    const Json& starting(const char* marks, const char* kind) const {
        if (!std::strchr(marks, source_[0])) throw std::runtime_error(source_ + " is not " + kind);
        return *this;
    }

    static Json read(const char*& at) {
        Json value;
        const char* first = skip_blanks(at);
        if (*at == '{' || *at == '[') {
            const char closer = *at++ == '{' ? '}' : ']';
            while (*skip_blanks(at) != closer) {
                if (value.size()) expect(at, ',');
                if (closer == '}') {
                    value.keys_.push_back(read_text(at));
                    expect(at, ':');
                }
                value.items_.push_back(read(at));
            }
            ++at;
        } else if (*at == '"') {
            value.text_ = read_text(at);
        } else {
            at += std::strcspn(at, ",]} \t\r\n");
            if (at == first) throw std::runtime_error("JSON: a value is missing");
        }
        value.source_.assign(first, at);
        return value;
    }

    static std::string read_text(const char*& at) {
        expect(at, '"');
        std::string text;
        for (char next; (next = take(at)) != '"';) {
            if (next != '\\') {
                text += next;
            } else if ((next = take(at)) == 'u') {
                append_utf8(text, read_code_point(at));
            } else {
                const std::size_t place = std::string("bfnrt").find(next);
                text += place == std::string::npos ? next : "\b\f\n\r\t"[place];
            }
        }
        return text;
    }

    static unsigned long read_code_point(const char*& at) {
        const auto hex = [&] { return std::stoul(std::string{take(at), take(at), take(at), take(at)}, nullptr, 16); };
        const unsigned long code = hex();
        if (code < 0xD800 || code > 0xDBFF) return code;
        expect(at, '\\');  // the second half of a surrogate pair
        expect(at, 'u');
        return 0x10000 + ((code - 0xD800) << 10) + (hex() - 0xDC00);
    }

    static void append_utf8(std::string& text, unsigned long code) {
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        text += static_cast<char>("\x00\xC0\xE0\xF0"[more] | code >> 6 * more);
        while (more--) text += static_cast<char>(0x80 | (code >> 6 * more & 0x3F));
    }

    static const char* skip_blanks(const char*& at) { return at += std::strspn(at, " \t\r\n"); }

    static char take(const char*& at) {
        if (!*at) throw std::runtime_error("JSON: the line ends too soon");
        return *at++;
    }

    static void expect(const char*& at, char mark) {
        skip_blanks(at);
        if (take(at) != mark) throw std::runtime_error(std::string("JSON: expected ") + mark);
    }
};
