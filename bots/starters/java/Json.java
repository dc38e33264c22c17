import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Reads the arena's messages, as Java's standard library has no JSON.
 *
 * <p>get("key") and get(0) give a part, for which isNull() is true if there is none. The other
 * methods throw if the value is of another kind. Values can be compared with equals, and printed.
 */
final class Json {
    private static final Json NULL = new Json(null);
    private final Object value;

    private Json(Object value) {
        this.value = value;
    }

    static Json parse(String line) {
        return new Json(new Reader(line).value());
    }

    Json get(String key) {
        return value instanceof Map ? fields().getOrDefault(key, NULL) : NULL;
    }

    Json get(int place) {
        return value instanceof List && place >= 0 && place < items().size() ? items().get(place) : NULL;
    }

    boolean isNull() {
        return value == null;
    }

    @SuppressWarnings("unchecked")
    List<Json> items() {
        return as(List.class);
    }

    @SuppressWarnings("unchecked")
    Map<String, Json> fields() {
        return as(Map.class);
    }

    String text() {
        return as(String.class);
    }

    double number() {
        return as(Double.class);
    }

    int integer() {
        return Math.toIntExact((long) number());
    }

    boolean bool() {
        return as(Boolean.class);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Json && Objects.equals(value, ((Json) other).value);
    }

    @Override
    public int hashCode() {
        return Objects.hashCode(value);
    }

    @Override
    public String toString() {
        return String.valueOf(value);
    }

    private <T> T as(Class<T> kind) {
        if (!kind.isInstance(value)) throw new IllegalStateException(this + " is not a " + kind.getSimpleName());
        return kind.cast(value);
    }

    private static final class Reader {
        private final String line;
        private int at;

        Reader(String line) {
            this.line = line;
        }

        Object value() {
            if (skip("{")) {
                var fields = new LinkedHashMap<String, Json>();
                while (!skip("}")) {
                    if (!fields.isEmpty()) expect(",");
                    expect("\"");
                    String key = restOfText();
                    expect(":");
                    fields.put(key, new Json(value()));
                }
                return fields;
            }
            if (skip("[")) {
                var items = new ArrayList<Json>();
                while (!skip("]")) {
                    if (!items.isEmpty()) expect(",");
                    items.add(new Json(value()));
                }
                return items;
            }
            if (skip("\"")) return restOfText();
            if (skip("null")) return null;
            if (skip("true")) return true;
            if (skip("false")) return false;
            int first = at;
            while (at < line.length() && "+-.0123456789eE".indexOf(line.charAt(at)) >= 0) at++;
            return Double.valueOf(line.substring(first, at));
        }

        private String restOfText() {
            var text = new StringBuilder();
            for (char next; (next = line.charAt(at++)) != '"'; ) {
                if (next != '\\') {
                    text.append(next);
                } else if ((next = line.charAt(at++)) == 'u') {
                    text.append((char) Integer.parseInt(line.substring(at, at + 4), 16));
                    at += 4;
                } else {
                    text.append("\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(next)));
                }
            }
            return text.toString();
        }

        /** Moves past blanks, and then past the mark if that comes next. */
        private boolean skip(String mark) {
            while (at < line.length() && line.charAt(at) <= ' ') at++;
            boolean found = line.startsWith(mark, at);
            if (found) at += mark.length();
            return found;
        }

        private void expect(String mark) {
            if (!skip(mark)) throw new IllegalArgumentException("JSON: expected " + mark + " at " + at);
        }
    }
}
