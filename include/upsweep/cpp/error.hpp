/* A failure as an exception, and an exception as a failure. It needs no CUDA header. */
#ifndef UPSWEEP_CPP_ERROR_HPP
#define UPSWEEP_CPP_ERROR_HPP

#include <exception>
#include <new>
#include <stdio.h>

#include <upsweep.h>

namespace upsweep
{

class error : public std::exception
{
  public:
    error(usw_status failure, const char *sentence) : code(failure)
    {
        snprintf(message, sizeof message, "%s", sentence);
    }
    usw_status status() const noexcept
    {
        return code;
    }
    const char *what() const noexcept override
    {
        return message;
    }

  private:
    usw_status code;
    char message[4096]; /* not a string, whose header is slow to compile */
};

} // namespace upsweep

#ifdef __cpp_exceptions
namespace upsweep::detail
{

/* For code that the library calls, which cannot unwind through it. */
template <class Function, class Argument> usw_status catching(Function *function, Argument argument)
{
    try {
        return function(argument);
    } catch (const error &thrown) {
        return usw_fail(thrown.status(), thrown.what());
    } catch (const std::bad_alloc &thrown) {
        return usw_fail(USW_NO_MEMORY, thrown.what());
    } catch (const std::exception &thrown) {
        return usw_fail(USW_INVALID, thrown.what());
    } catch (...) {
        if (!std::current_exception()) /* the thread is being cancelled, which must go on */
            throw;
        return usw_fail(USW_INVALID, "the callback threw something other than a std::exception");
    }
}

} // namespace upsweep::detail
#endif

#endif
