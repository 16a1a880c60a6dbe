function answer = gaborscope_predict(image, url)
%GABORSCOPE_PREDICT Classify one image, or the frames cat(3, atoms, light, dark).
%   answer = gaborscope_predict(image) returns the reply as a struct: see answer.status,
%   answer.label and answer.excitations. Its x and y count from 0, so add 1 to index the image.
%   It calls curl, which comes with Windows, macOS and Linux, so that it also runs in Octave.
if nargin < 2
    url = 'http://127.0.0.1:8000/predict';
end
file = [tempname '.mat'];
save(file, 'image', '-v6');
cleanup = onCleanup(@() delete(file));
% Without --noproxy, curl sends the shot and the token to http_proxy, even for 127.0.0.1.
command = sprintf('curl --noproxy "*" -sS --fail-with-body --data-binary "@%s" "%s"', file, url);
if ~isempty(getenv('GABORSCOPE_TOKEN'))
    command = sprintf('%s --oauth2-bearer "%s"', command, getenv('GABORSCOPE_TOKEN'));
end
if isunix
    % MATLAB puts its own libcurl on this path, and the system's curl cannot run with that.
    command = ['env -u LD_LIBRARY_PATH ' command];
end
[failed, reply] = system(command);
if failed
    error('gaborscope:refused', '%s', reply);
end
answer = jsondecode(reply);
end
