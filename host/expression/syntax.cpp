#include "host/expression/syntax.h"

#include <algorithm>
#include <array>
#include <optional>

#include "host/base/strings.h"
#include "host/types/numbers.h"

namespace keyfold {
namespace {

struct Function {
  std::string_view name;
  Op op;
  std::size_t least_arguments;
  std::size_t most_arguments;
};

constexpr std::array kFunctions{Function{"year", Op::kYear, 1, 1},    Function{"month", Op::kMonth, 1, 1},
                                Function{"day", Op::kDay, 1, 1},      Function{"hour", Op::kHour, 1, 1},
                                Function{"date", Op::kDate, 1, 1},    Function{"lower", Op::kLower, 1, 1},
                                Function{"substr", Op::kSubstr, 2, 3}};

// Longer symbols come before their prefixes.
constexpr std::array<std::pair<std::string_view, Op>, 8> kComparisons{{{"==", Op::kEqual},
                                                                       {"!=", Op::kNotEqual},
                                                                       {"<>", Op::kNotEqual},
                                                                       {"<=", Op::kLessOrEqual},
                                                                       {">=", Op::kGreaterOrEqual},
                                                                       {"=", Op::kEqual},
                                                                       {"<", Op::kLess},
                                                                       {">", Op::kGreater}}};

bool is_name_byte(char c) {
  return is_digit(c) || (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z') || c == '_' || (c & 0x80) != 0;
}

class Parser {
 public:
  Parser(const Expression& expression, std::size_t begin) : expression_(expression), rest_(expression.source) {
    advance(begin);
  }

  Syntax parse() {
    Syntax root = parse_or();
    if (!rest_.empty())
      fail("expected an operator or the end (a name with spaces goes in double quotes, text in single ones)");
    return root;
  }

 private:
  [[nodiscard]] std::size_t offset() const { return expression_.source.size() - rest_.size(); }
  [[noreturn]] void fail(std::string_view problem) const { throw expression_.error_at(offset(), problem); }
  [[noreturn]] void fail_on_depth() const { fail(fmt::format("nested more than {} deep", kMostExpressionDepth)); }

  void advance(std::size_t bytes) {
    rest_.remove_prefix(bytes);
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }
  [[nodiscard]] std::string_view word() const { return {rest_.begin(), std::ranges::find_if_not(rest_, is_name_byte)}; }
  bool take(std::string_view symbol) {
    const bool found = is_name_byte(symbol[0]) ? lowered(word()) == symbol : rest_.starts_with(symbol);
    if (found) advance(symbol.size());
    return found;
  }
  void expect(std::string_view symbol) {
    if (!take(symbol)) fail(fmt::format("expected \"{}\"", symbol));
  }

  void add(Syntax& parent, Syntax child) const {
    parent.depth = std::max(parent.depth, child.depth + 1);
    if (parent.depth > kMostExpressionDepth) fail_on_depth();
    parent.arguments.push_back(std::move(child));
  }
  [[nodiscard]] Syntax over(Op op, std::size_t at, Syntax first) const {
    Syntax node{.op = op, .offset = at};
    add(node, std::move(first));
    return node;
  }
  Syntax nested(Syntax (Parser::*parse_inner)()) {
    if (++nesting_ > kMostExpressionDepth) fail_on_depth();
    Syntax inner = (this->*parse_inner)();
    --nesting_;
    return inner;
  }

  Syntax parse_list_of(std::string_view keyword, Op op, Syntax (Parser::*parse_inner)()) {
    Syntax first = (this->*parse_inner)();
    const std::size_t at = offset();
    if (lowered(word()) != keyword) return first;
    Syntax node = over(op, at, std::move(first));
    while (take(keyword)) add(node, (this->*parse_inner)());
    return node;
  }
  Syntax parse_or() { return parse_list_of("or", Op::kOr, &Parser::parse_and); }
  Syntax parse_and() { return parse_list_of("and", Op::kAnd, &Parser::parse_not); }
  Syntax parse_not() {
    const std::size_t at = offset();
    return take("not") ? over(Op::kNot, at, nested(&Parser::parse_not)) : parse_comparison();
  }

  Syntax parse_comparison() {
    Syntax left = parse_sum();
    const std::size_t at = offset();
    for (const auto& [symbol, op] : kComparisons) {
      if (!take(symbol)) continue;
      Syntax node = over(op, at, std::move(left));
      add(node, parse_sum());
      return node;
    }
    const bool is = take("is");
    const bool negated = take("not");
    if (!is && !negated && lowered(word()) != "in") return left;
    expect(is ? "null" : "in");
    Syntax node = over(is ? Op::kIsNull : Op::kIn, at, std::move(left));
    if (!is) parse_arguments(node);
    return negated ? over(Op::kNot, at, std::move(node)) : std::move(node);
  }

  Syntax parse_chain(std::string_view symbols, Op first_op, Op second_op, Syntax (Parser::*parse_inner)()) {
    Syntax left = (this->*parse_inner)();
    for (std::size_t at = offset(); take(symbols.substr(0, 1)) || take(symbols.substr(1)); at = offset()) {
      left = over(expression_.source[at] == symbols[0] ? first_op : second_op, at, std::move(left));
      add(left, (this->*parse_inner)());
    }
    return left;
  }
  Syntax parse_sum() { return parse_chain("+-", Op::kAdd, Op::kSubtract, &Parser::parse_product); }
  Syntax parse_product() { return parse_chain("*/", Op::kMultiply, Op::kDivide, &Parser::parse_signed); }

  Syntax parse_signed() {
    const std::size_t at = offset();
    if (take("+")) return nested(&Parser::parse_signed);
    if (!take("-")) return parse_operand();
    Syntax operand = nested(&Parser::parse_signed);
    if (operand.op != Op::kNumber || operand.text.starts_with('-')) return over(Op::kNegate, at, std::move(operand));
    return {.op = Op::kNumber, .offset = at, .text = "-" + operand.text};
  }

  Syntax parse_operand() {
    if (take("(")) {
      Syntax inner = nested(&Parser::parse_or);
      expect(")");
      return inner;
    }
    Syntax node{.offset = offset()};
    if (rest_.starts_with('\'') || rest_.starts_with('"')) {
      node.op = rest_[0] == '"' ? Op::kColumn : Op::kString;
      node.quoted = true;
      if (!take_quoted(rest_, node.text)) throw expression_.error_at(node.offset, "this quote is never closed");
      advance(0);
      return node;
    }
    if (!rest_.empty() && (is_digit(rest_[0]) || rest_[0] == '.')) return parse_number();
    node.text = word();
    const std::string lower = lowered(node.text);
    if (lower == "null") fail(R"(null equals nothing: test for it with "is null" or "is not null")");
    if (lower.empty() || lower == "and" || lower == "or") fail("expected a column, a number or 'text'");
    advance(node.text.size());
    return rest_.starts_with('(') ? parse_call(std::move(node)) : std::move(node);
  }

  Syntax parse_number() {
    std::size_t size = 1;
    const auto is_exponent_sign = [&] {
      return (rest_[size] == '-' || rest_[size] == '+') && ascii_lower(rest_[size - 1]) == 'e';
    };
    while (size < rest_.size() && (is_name_byte(rest_[size]) || rest_[size] == '.' || is_exponent_sign())) ++size;
    Syntax node{.op = Op::kNumber, .offset = offset(), .text = std::string(rest_.substr(0, size))};
    if (!number_shape(node.text, '.'))
      fail("this is no number (an odd name goes in double quotes, text in single ones)");
    advance(size);
    return node;
  }

  Syntax parse_call(Syntax node) {
    const auto* const function = std::ranges::find(kFunctions, lowered(node.text), &Function::name);
    if (function == kFunctions.end()) {
      Names names;
      for (const Function& known : kFunctions) names.emplace_back(known.name);
      throw expression_.error_at(node.offset,
                                 fmt::format("unknown function {}{}; the functions are {}", shown(node.text),
                                             suggestion(node.text, names), joined(names)));
    }
    node.op = function->op;
    parse_arguments(node);
    if (node.arguments.size() < function->least_arguments || node.arguments.size() > function->most_arguments) {
      throw expression_.error_at(
          node.offset, fmt::format("{} takes {}", function->name, counted(function->most_arguments, "argument")));
    }
    return node;
  }

  void parse_arguments(Syntax& node) {
    expect("(");
    for (bool more = true; more; more = take(",")) add(node, nested(&Parser::parse_or));
    expect(")");
  }

  const Expression& expression_;
  std::string_view rest_;
  std::size_t nesting_ = 0;
};

}  // namespace

Error Expression::error_at(std::size_t offset, std::string_view problem) const {
  const std::string place = offset < source.size()
                                ? fmt::format("character {}, {}", offset + 1, shown(source.substr(offset, 20)))
                                : "the end";
  return job_error("{} {}: at {}: {}", option, shown(source), place, problem);
}

Expression parse_expression(std::string option, std::string source, std::size_t begin) {
  Expression expression{std::move(option), std::move(source)};
  expression.root = Parser(expression, begin).parse();
  return expression;
}

bool take_quoted(std::string_view& text, std::string& value) {
  const char quote = text[0];
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == quote && (++i == text.size() || text[i] != quote)) {
      text.remove_prefix(i);
      return true;
    }
    value += text[i];
  }
  return false;
}

}  // namespace keyfold
