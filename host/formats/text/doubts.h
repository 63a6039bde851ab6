// Whether a column's guessed type could give a result that the user did not mean, and what to tell them then.
#pragma once

#include "host/formats/text/votes.h"

namespace keyfold {

// For a column that would be text. Throws when it is so plainly meant as numbers or dates that its order would be
// wrong.
void refuse_misleading_text(const SelectedColumn& column, const Votes& votes, const ValueSyntax& syntax);

// A note that names the column and an option, if its type is in doubt.
std::optional<std::string> doubt_about(const SelectedColumn& column, const Votes& votes, const ValueSyntax& syntax);

}  // namespace keyfold
